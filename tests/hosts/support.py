"""Gives a repository the copy of a program that a make target installed."""

import os


def use_installed(repo, folder):
    """`folder` is a virtual environment, or holds `node_modules`."""
    programs = folder.absolute() / "bin"
    if (modules := folder.absolute() / "node_modules").is_dir():
        (repo.path / "node_modules").symlink_to(modules)
        repo.write(".gitignore", "node_modules\n")
        programs = modules / ".bin"
    else:
        assert programs.is_dir(), f"{folder} is not installed"
    repo.env["PATH"] = f"{programs}{os.pathsep}{repo.env['PATH']}"
