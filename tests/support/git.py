import os
import subprocess


def git(*arguments, date="2026-01-31T13:00:00Z"):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    env = {**os.environ, "GIT_COMMITTER_DATE": date, "GIT_AUTHOR_DATE": date}
    return subprocess.check_output(["git", *identity, *arguments], env=env, text=True).strip()


def commit(date="2026-01-31T13:00:00Z"):
    """An empty commit here, in a repository made if need be. Returns its hash."""
    if not os.path.exists(".git"):
        git("init", "--quiet", "--initial-branch=main")
    git("commit", "--quiet", "--allow-empty", "--message=change", date=date)
    return git("rev-parse", "HEAD")
