"""usage: unshare --mount python enter.py ROOT OWN VARIABLES COMMAND...

Runs the command in ROOT, which is read-only, as a user that ROOT does not know. OWN/etc, OWN/tmp
and OWN/work are its /etc, /tmp and /mnt, and VARIABLES is the whole environment, as JSON.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

USER = 4242


def enter(root, own, variables, *command):
    def mount(*arguments):
        subprocess.run(["mount", *arguments], check=True)

    mount("--bind", root, root)
    mount("-o", "remount,bind,ro", root)
    for folder in ("dev", "proc", "sys"):
        mount("--rbind", f"/{folder}", f"{root}/{folder}")
    mount("--bind", "-o", "ro", f"{own}/etc", f"{root}/etc")
    mount("--bind", f"{own}/tmp", f"{root}/tmp")
    mount("--bind", f"{own}/work", f"{root}/mnt")
    # One who is root only within a namespace has no other user to become.
    has_users = Path("/proc/self/uid_map").read_text().split()[2] != "1"
    environment = json.loads(variables)
    programs = [f"{folder}/{command[0]}" for folder in environment["PATH"].split(":")]
    os.chroot(root)
    os.chdir("/mnt")
    if has_users:
        os.setgroups([])
        os.setgid(USER)
        os.setuid(USER)
    os.execve(next(filter(os.path.exists, programs), command[0]), command, environment)


if __name__ == "__main__":
    enter(*sys.argv[1:])
