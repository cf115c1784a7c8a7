"""A test with stand-ins for Slurm's commands."""

import json
import os
import time

from job_support import CUDAWHY, JobTest, write_script

FORGETFUL = "echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1"


class SlurmTest(JobTest):
    def setUp(self):
        super().setUp()
        self.bin = self.folder / "bin"
        self.bin.mkdir()
        (self.bin / "cudawhy").symlink_to(CUDAWHY)
        self.environment["PATH"] = f"{self.bin}:{os.environ['PATH']}"
        write_script(self.bin / "scontrol", FORGETFUL)
        write_script(self.bin / "sacct", "echo 'Slurm accounting storage is disabled' >&2; exit 1")

    def account(self, *jobs, knows_paths=True):
        """Each job is (raw id, id, state, exit code, stdout pattern)."""
        rows = []
        for raw, label, state, code, out in jobs:
            cells = [
                raw,
                label,
                state,
                code,
                "0:0",
                os.getuid(),
                "me",
                "n[1-2]",
                100,
                int(time.time()),
            ]
            cells += [self.folder, "train"] + ([out, ""] if knows_paths else [])
            rows.append("\x1f".join(map(str, cells)) + "\n")
        rows = self.write("sacct.txt", "".join(rows))
        refusal = """for it in StdOut StdErr; do case "$*" in *$it*)
            echo "sacct: error: Invalid field requested: \\"$it\\"" >&2; exit 1; esac; done\n"""
        write_script(self.bin / "sacct", ("" if knows_paths else refusal) + f"cat {rows}")

    def report(self, *arguments):
        result = self.cudawhy("slurm", "--format=json", *arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)
