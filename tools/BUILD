exports_files(["run_tidy"])
