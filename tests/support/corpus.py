"""A folder of public benchmark files, which is no part of this project and is often absent."""

import os
import subprocess
from pathlib import Path

from tests.support.program import ROOT

CORPUS = Path(os.environ.get("HIWATER_CORPUS", ROOT.parent / "shared" / "corpus"))


def unpack_django(folder):
    """The ASV results of django/django-asv."""
    subprocess.run(["tar", "-xf", CORPUS / "django-asv.tar.xz", "-C", folder], check=True)
    return folder / "results"
