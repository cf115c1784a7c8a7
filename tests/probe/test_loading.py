"""How the probe gets into a job. A stand-in torch, too old to probe, shows when it is loaded."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CUDAWHY = os.environ["CUDAWHY"]
PACKAGE = Path(__file__).resolve().parents[2] / "src" / "probe" / "cudawhy_probe"
LOADED = "cudawhy probe: off, as it needs PyTorch 1.13, not 1.8.1+cu111"
NEVER_LOADED = (
    "cudawhy: the probe never loaded: no Python process of the job imported torch with its "
    "PYTHONPATH"
)
PRINT_FOLDER = "import os; print(os.environ['PYTHONPATH'].split(':')[0])"


class LoadingTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "torch.py").write_text("__version__ = '1.8.1+cu111'\n_C = None\n")

    def python(self, code, flag="--probe", **variables):
        wrapper = [CUDAWHY, "run", flag, "--"] if flag else []
        result = subprocess.run(
            [*wrapper, sys.executable, "-c", code],
            env={**os.environ, "PYTHONPATH": str(self.folder), **variables},
            text=True,
            capture_output=True,
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout.strip(), result.stderr.strip()

    def test_without_torch_no_module_and_no_path_is_added(self):
        code = "import sys; print(sorted({*sys.modules} - {'sitecustomize'}), sys.path)"
        for path in (str(self.folder), ""):
            plain, _ = self.python(code, flag=None, PYTHONPATH=path)
            self.assertEqual(self.python(code, PYTHONPATH=path), (plain, NEVER_LOADED))

    def test_the_recorder_speaks_under_its_own_name(self):
        for code, said in (("import torch", LOADED), ("pass", NEVER_LOADED)):
            self.assertEqual(self.python(code, "--record")[1], said.replace("probe", "recorder"))

    def test_a_report_says_that_it_never_loaded_or_was_off(self):
        for options, warning in ((["-E"], "the probe never loaded"), ([], "needs PyTorch 1.13")):
            job = [sys.executable, *options, "-c", "import torch; raise SystemExit(1)"]
            command = [CUDAWHY, "run", "--probe", "--", *job]
            environment = {**os.environ, "PYTHONPATH": str(self.folder)}
            result = subprocess.run(
                command, env=environment, cwd=self.folder, text=True, capture_output=True
            )
            self.assertRegex(result.stderr, f"Warning: .*{warning}")

    def test_a_report_says_that_the_recorder_had_no_time_to_print(self):
        job = "import os, torch; print('CUDA error: device-side assert triggered'); os._exit(1)"
        (self.folder / "quiet.py").write_text(f"import sys; sys.stderr = None; {job}")
        command = [CUDAWHY, "run", "--record", "--", sys.executable, "-u", "quiet.py"]
        result = subprocess.run(command, cwd=self.folder, text=True, capture_output=True)
        self.assertIn("Warning: the recorder printed nothing", result.stderr)

    def test_one_watcher_at_a_time(self):
        command = [CUDAWHY, "run", "--record", "--probe", "--", "true"]
        result = subprocess.run(command, text=True, capture_output=True)
        self.assertEqual(result.returncode, 2)
        self.assertIn("not both", result.stderr)

    def test_it_loads_with_torch_and_leaves_torch_its_loader(self):
        printed = self.python("import torch; print(type(torch.__spec__.loader).__name__)")
        self.assertEqual(printed, ("SourceFileLoader", LOADED))

    def test_looking_for_torch_is_not_importing_it(self):
        look = "import importlib.util; assert importlib.util.find_spec('torch').loader.path"
        self.assertEqual(self.python(look), ("", NEVER_LOADED))
        self.assertEqual(self.python(look + "; import torch"), ("", LOADED))

    def test_a_missing_torch_is_still_an_import_error(self):
        code = "import sys; sys.path.clear()\ntry: import torch\nexcept ImportError as e: print(e)"
        self.assertEqual(self.python(code), ("No module named 'torch'", NEVER_LOADED))

    def test_the_jobs_own_sitecustomize_runs_and_keeps_its_name(self):
        (self.folder / "sitecustomize.py").write_text("import torch\nmark = 'ours'\n")
        self.assertEqual(self.python("from sitecustomize import *; print(mark)"), ("ours", LOADED))

    def test_a_broken_sitecustomize_is_reported_and_the_probe_still_loads(self):
        (self.folder / "sitecustomize.py").write_text("import absent_module\n")
        _, errors = self.python("import torch")
        self.assertIn("absent_module", errors)
        self.assertIn(LOADED, errors)

    def test_the_folder_is_private_and_is_removed(self):
        code = (
            f"{PRINT_FOLDER}; print(os.stat(os.environ['PYTHONPATH'].split(':')[0]).st_mode & 63)"
        )
        folder, others = self.python(code, TMPDIR=str(self.folder))[0].split()
        self.assertEqual((Path(folder).parent, others), (self.folder, "0"))
        self.assertFalse(Path(folder).exists())

    def test_an_unusable_tmpdir_gives_way_to_tmp(self):
        (self.folder / "a:b").mkdir()
        for name in ("absent", "a:b"):
            folder, _ = self.python(PRINT_FOLDER, TMPDIR=str(self.folder / name))
            self.assertEqual(Path(folder).parent, Path("/tmp"))

    def test_the_job_goes_on_if_the_folder_is_cleaned_away(self):
        code = (
            "import os, shutil; shutil.rmtree(os.environ['PYTHONPATH'].split(':')[0]); import torch"
        )
        self.assertIn("could not be loaded", self.python(code)[1])

    def test_a_torch_that_lacks_what_the_probe_needs_still_imports(self):
        for version in ("9.0.0", "nightly"):
            (self.folder / "torch.py").write_text(f"__version__ = '{version}'\n_C = None\n")
            self.assertIn("cudawhy probe: off", self.python("import torch")[1])

    def test_probe_module_writes_the_module(self):
        bundle = subprocess.check_output([CUDAWHY, "probe-module"], text=True)
        for part in set(PACKAGE.glob("*.py")) - {PACKAGE / "__init__.py"}:
            self.assertIn(part.read_text(), bundle)
        self.assertIn(f'_WRITTEN_BY = "{Path(CUDAWHY).resolve()}"', bundle)
        subprocess.run([CUDAWHY, "probe-module", self.folder / "cudawhy_probe.py"], check=True)
        self.assertEqual(self.python("import cudawhy_probe"), ("", LOADED))

    def test_probe_module_names_a_file_that_it_cannot_write(self):
        command = [CUDAWHY, "probe-module", self.folder / "absent" / "probe.py"]
        result = subprocess.run(command, text=True, capture_output=True)
        self.assertEqual(result.returncode, 2)
        self.assertIn("absent/probe.py", result.stderr)
