"""cudawhy fleet on a small synthetic archive."""

import gzip
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate {}.00 GiB.\n"
BUS = "NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus.\n"
XID = "May  1 10:00:00 {} kernel: " + BUS
ARCHIVE = {
    "slurm-1.out": OOM.format(1),
    "slurm-2.out": "epoch 1 loss 0.5\n",
    "slurm-2.err": OOM.format(2),
    "may/run/rank0.log": "epoch 1 loss 0.5\n",
    "may/run/rank1.log": OOM.format(3),
    "may/slurm-4_0.out": XID.format("gpu17"),
    "may/slurm-4_1.out": XID.format("gpu17"),
    "slurm-5.out": XID.format("gpu02"),
    "slurm-6.out": "epoch 1 loss 0.5\n",
}


class FleetTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in ARCHIVE.items():
            self.write(f"logs/{name}", text.encode())

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    def cudawhy(self, *arguments, status=0, **variables):
        result = subprocess.run(
            [os.path.abspath(os.environ["CUDAWHY"]), *arguments],
            cwd=self.folder,
            capture_output=True,
            env={"HOME": str(self.folder), **variables},
            timeout=120,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def fleet(self, *arguments):
        return json.loads(self.cudawhy("fleet", "--format=json", *arguments).stdout)

    def test_counts_jobs_causes_fingerprints_and_hosts(self):
        fleet = self.fleet("logs")
        self.assertEqual((fleet["jobs"], fleet["failed"], fleet["files"]), (7, 6, 9))
        self.assertEqual(fleet["failures"], {"hardware": 3, "out-of-memory": 3})
        self.assertEqual([cause["jobs"] for cause in fleet["causes"]], [3, 3])
        one = json.loads(self.cudawhy("--format=json", "logs/slurm-1.out").stdout)
        (group,) = (g for g in fleet["groups"] if g["fingerprint"] == one["fingerprint"])
        self.assertEqual(group["examples"], ["logs/may/run", "logs/slurm-1", "logs/slurm-2"])
        hosts = [(host["host"], host["jobs"]) for host in fleet["hosts"]]
        self.assertEqual(hosts, [("gpu17", 2), ("gpu02", 1)])
        text = self.cudawhy("fleet", "logs").stdout.decode()
        self.assertIn("7 jobs in 9 files: 6 failed", text)
        self.assertIn("Suspect nodes\n  2  gpu17", text)

    def test_finds_the_host_wherever_a_log_names_it(self):
        ecc = "RuntimeError: CUDA error: uncorrectable ECC error encountered\n"
        exited = "srun: error: {}: task {}: Exited with exit code 1\n".format
        warning = "[3] misc/strongstream.cc:60 NCCL WARN Cuda failure"
        for log, hosts in [
            (f"2024-05-01T10:00:00.123+00:00 gpu17.example.com kernel: {BUS}", ["gpu17"]),
            (f"gpu17:41:88 {warning} 'uncorrectable ECC error encountered'\n", ["gpu17"]),
            (ecc + exited("gpu17", 3) + "srun: error: gpu18: task 4: Terminated\n", ["gpu17"]),
            (ecc + exited("gpu17", 3) + exited("gpu18", 4), []),
            (ecc + exited("gpu17", 3) + exited("other", 4), []),
        ]:
            with self.subTest(log):
                self.write("one.log", log.encode())
                fleet = self.fleet("one.log")
                self.assertEqual(fleet["failures"], {"hardware": 1})
                self.assertEqual([host["host"] for host in fleet["hosts"]], hosts)

    def test_overlapping_arguments_count_once(self):
        self.assertEqual(self.fleet("logs/may", "logs/", "logs/slurm-1.out"), self.fleet("logs"))

    def test_digests_give_the_same_summary(self):
        for name in ARCHIVE:
            self.write(f"each/{name}.digest", self.cudawhy("digest", f"logs/{name}").stdout)
        each = json.dumps(self.fleet("each")).replace("each/", "logs/")
        self.assertEqual(json.loads(each), self.fleet("logs"))
        self.write("shelf.digest", self.cudawhy("digest", "logs").stdout)
        self.assertEqual(self.fleet("shelf.digest"), {**self.fleet("logs"), "files": 1})

    def test_one_srun_step_is_one_job_and_names_the_node(self):
        stream = b""
        for node, text in {"gpu1": "epoch 1\n", "gpu2": BUS}.items():
            self.write(f"{node}.log", text.encode())
            slurm = {"SLURMD_NODENAME": node, "SLURM_STEP_NUM_NODES": "2"}
            stream += self.cudawhy("digest", f"{node}.log", **slurm).stdout
        self.write("7.digest", stream)
        fleet = self.fleet("7.digest")
        self.assertEqual((fleet["jobs"], fleet["hosts"][0]["host"]), (1, "gpu2"))

    def test_a_key_joins_files_across_folders(self):
        self.assertEqual(self.fleet("--job-key", "logs/may", "logs")["jobs"], 5)

    def test_trouble_is_reported_and_skipped(self):
        logs = self.folder / "logs"
        self.write("logs/newer.digest", b"cudawhy-digest/9 0 1/1 {}\n")
        self.write("logs/cut.out.gz", gzip.compress(b"epoch 1\n" * 999)[:-12])
        self.write("logs/train.py", OOM.encode())
        self.write("logs/core.17", bytes(range(256)) * 64)
        (logs / "gone\x1b[2J.out").symlink_to("absent")
        (logs / "loop").symlink_to(".")
        os.mkfifo(logs / "pipe")
        fleet = self.fleet("logs")
        self.assertEqual((fleet["jobs"], fleet["failed"], fleet["other_files"]), (8, 6, 3))
        self.assertEqual((fleet["skipped_count"], fleet["jobs_with_warnings"]), (2, 1))
        stderr = self.cudawhy("fleet", "logs").stderr
        self.assertIn(b"newer.digest: this digest has format 9", stderr)
        self.assertIn(b"No such file", stderr)
        self.assertNotIn(b"\x1b", stderr)

    def test_bad_usage_names_its_cause(self):
        (self.folder / "empty").mkdir()
        self.assertIn(b"cannot read absent", self.cudawhy("fleet", "absent", status=2).stderr)
        self.assertIn(b"found no log", self.cudawhy("fleet", "empty", status=2).stderr)
        self.assertIn(b"--job-key", self.cudawhy("fleet", "--job-key=(", "logs", status=2).stderr)


if __name__ == "__main__":
    unittest.main()
