load(":client_kit.bzl", "client_kit")

client_kit(
    name = "client_kit",
    library = "//client",
    public = [
        "//accessors:every_accessor",
        "//client:options",
    ],
)
