"""`cudawhy run`: what passes through, and what is reported."""

import fcntl
import os
import random
import shlex
import signal
import struct
import subprocess
import sys
import termios
import time
import tty

from job_support import ASSERTION, BAD_LABEL, CUDAWHY, ECC_ERROR, JobTest, wait_for

FAILING = "cat bad-label.txt >&2; exit 7"


class PassThroughTest(JobTest):
    def test_any_bytes_pass_unchanged_on_all_three_streams(self):
        noise = random.Random(1).randbytes(3 << 20)
        (self.folder / "noise").write_bytes(noise[::-1])
        result = self.run_script("cat; cat noise >&2", stdin=noise)
        self.assertEqual(result.returncode, 0)
        self.assertTrue(result.stdout == noise)
        self.assertTrue(result.stderr == noise[::-1])

    def test_half_a_line_arrives_before_the_job_goes_on(self):
        process = self.start("run", "sh", "-c", "printf ready; read go")
        self.assertEqual(process.stdout.read(5), b"ready")

    def test_streams_that_share_a_file_keep_their_order(self):
        script = "for i in $(seq 500); do echo out $i; echo err $i >&2; done"
        expected = "".join(f"out {i}\nerr {i}\n" for i in range(1, 501))
        self.assertEqual(
            self.run_script(script, stderr=subprocess.STDOUT).stdout.decode(), expected
        )

    def test_an_unread_stdout_does_not_hold_up_stderr(self):
        process = self.start("run", "sh", "-c", "head -c 100000 /dev/zero; echo alive >&2")
        self.assertEqual(process.stderr.readline(), b"alive\n")
        self.assertEqual(len(process.stdout.read()), 100000)

    def test_a_slow_reader_of_a_non_blocking_pipe_loses_nothing(self):
        reader, writer = os.pipe()
        os.set_blocking(writer, False)
        self.start("run", "head", "-c", 150000, "/dev/zero", stdout=writer)
        os.close(writer)
        time.sleep(1)  # Longer than stragglers are waited for.
        with open(reader, "rb") as pipe:
            self.assertEqual(len(pipe.read()), 150000)

    def test_a_reader_that_leaves_ends_the_job_quietly(self):
        process = self.start("run", "yes")
        process.stdout.readline()
        process.stdout.close()
        self.assertEqual((process.wait(60), process.stderr.read()), (-signal.SIGPIPE, b""))

    def test_closed_streams_stay_closed_and_nothing_of_ours_leaks(self):
        script = "for fd in $(seq 0 20); do [ -e /proc/$$/fd/$fd ] && echo $fd >> open; done; true"
        command = shlex.join([CUDAWHY, "run", "bash", "-c", script]) + " <&- >&- 7</dev/null"
        subprocess.run(command, shell=True, cwd=self.folder, env=self.environment, check=True)
        self.assertEqual((self.folder / "open").read_text().split(), ["2", "7"])

    def test_a_process_left_behind_is_neither_awaited_nor_cut_off(self):
        os.mkfifo(self.folder / "gate")
        process = self.start("run", "sh", "-c", "(cat gate; echo late) & echo early")
        self.assertEqual(process.wait(60), 0)
        (self.folder / "gate").write_text("")
        self.assertEqual(process.stdout.read(), b"early\nlate\n")

    def test_the_jobs_flags_are_its_own(self):
        result = self.cudawhy("run", "printf", "[%s]", "--help", "--", "", "--report")
        self.assertEqual(result.stdout, b"[--help][--][][--report]")

    def test_on_a_terminal_python_does_not_buffer_and_sees_its_size(self):
        master, slave = os.openpty()
        tty.setraw(slave)
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 30, 91, 0, 0))
        job = (
            "import os, signal\n"
            "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH])\n"
            "print(os.isatty(1), os.isatty(2), os.get_terminal_size(1).columns)\n"
            "signal.sigwait([signal.SIGWINCH])\n"
            "print(os.get_terminal_size(1).columns)\n"
        )
        process = self.start("run", sys.executable, "-c", job, stdout=slave, stderr=slave)
        with open(master, "rb") as screen, open(slave, "wb"):
            self.assertEqual(screen.readline(), b"True True 91\n")
            fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 30, 64, 0, 0))
            process.send_signal(signal.SIGWINCH)
            self.assertEqual(screen.readline(), b"64\n")
            self.assertEqual(process.wait(60), 0)


class ReportTest(JobTest):
    def test_a_failure_is_reported_everywhere_and_keeps_its_status(self):
        webhook = self.webhook()
        self.environment.update(SLURM_JOB_ID="48213", SLURM_JOB_NAME="train")
        flags = ["--report", "why.json", "--report", "why.html", "--webhook", webhook.url]
        result = self.run_script(FAILING, *flags)
        self.assertEqual((result.returncode, result.stdout), (7, b""))
        self.assertTrue(result.stderr.startswith(BAD_LABEL.encode() + b"\nDevice assert"))
        self.assertEqual(self.saved_report()["assertion_lines"], 4)
        self.assertIn("<html", (self.folder / "why.html").read_text())
        [post] = webhook.posts
        self.assertEqual(post["fingerprint"], self.saved_report()["fingerprint"])
        self.assertEqual((post["job"]["name"], post["job"]["id"]), ("train", "48213"))

    def test_a_job_that_exits_0_is_never_reported(self):
        webhook = self.webhook()
        flags = ["--report", "why.json", "--webhook", webhook.url, "--no-retry-exit-code", 42]
        result = self.run_script("cat bad-label.txt", *flags)
        self.assertEqual((result.returncode, result.stderr, webhook.posts), (0, b"", []))
        self.assertFalse((self.folder / "why.json").exists())

    def test_a_line_of_one_stream_is_not_torn_by_the_other(self):
        line = ASSERTION % 0
        process = self.start(
            "run", "--report=why.json", "sh", "-c",
            'printf %s "$1"; read go; echo noise >&2; read go; printf %s "$2"; exit 1',
            "job", line[:120], line[120:], bufsize=0,
        )  # fmt: skip
        for stream in (process.stdout, process.stderr):
            stream.read(1)
            process.stdin.write(b"\n")
        process.communicate(timeout=60)
        [found] = self.saved_report()["asserts"]
        self.assertEqual(found["condition"], "t >= 0 && t < n_classes")

    def test_a_silent_death_is_explained_by_how_it_ended(self):
        for script, status, failure, cause in [
            ("kill -KILL $$", -9, "killed", "killed.host-memory"),
            ("exit 137", 137, "killed", "killed.host-memory"),
            ("ulimit -c 0; kill -SEGV $$", -11, "host-error", "host.native-crash"),
            ("exit 3", 3, "host-error", None),
        ]:
            with self.subTest(script):
                result = self.run_script(f"echo step 1; {script}", "--report", "why.json")
                report = self.saved_report()
                first = report["causes"][0]["id"] if report["causes"] else None
                self.assertEqual(
                    (result.returncode, report["failure"], first), (status, failure, cause)
                )

    def test_an_unknown_failure_gets_its_last_words_without_secrets(self):
        report = self.report_on(r"printf 'one\n\033[31mno luck, password=hunter2222\n\n'; exit 3")
        self.assertIn("exit status 3", report["headline"])
        self.assertIn("The log's last line: no luck, password=[redacted]", report["notes"])
        self.assertNotIn("last line:", " ".join(self.report_on(FAILING)["notes"]))

    def test_a_fault_in_the_log_outranks_the_signal(self):
        report = self.report_on("cat bad-label.txt; kill -KILL $$")
        self.assertEqual(report["failure"], "device-assert")

    def test_sigterm_at_slurms_end_time_is_the_time_limit(self):
        for offset, cause in [(-5, "killed.time-limit"), (3600, "killed.cancelled")]:
            self.environment["SLURM_JOB_END_TIME"] = str(int(time.time()) + offset)
            self.assertEqual(self.report_on("kill $$")["causes"][0]["id"], cause)

    def test_a_command_that_cannot_run_exits_as_in_a_shell(self):
        for command, status, why in [
            ("no-such-command", 127, b"No such file"),
            ("./bad-label.txt", 126, b"Permission denied"),
        ]:
            result = self.cudawhy("run", command)
            self.assertEqual(result.returncode, status)
            self.assertIn(b"cannot run " + command.encode() + b": " + why, result.stderr)

    def test_the_probe_reaches_the_job_and_is_removed_even_after_a_signal(self):
        result = self.run_script('ls "${PYTHONPATH%%:*}"/sitecustomize.py; kill $$', "--probe")
        module = result.stdout.decode().strip()
        self.assertEqual((result.returncode, os.path.basename(module)), (-15, "sitecustomize.py"))
        self.assertFalse(os.path.exists(os.path.dirname(module)))


class KubernetesTest(JobTest):
    def test_the_no_retry_code_is_used_only_where_retrying_cannot_help(self):
        self.write("ecc.txt", ECC_ERROR)
        for script, status in [(FAILING, 42), ("cat ecc.txt; exit 7", 7), ("exit 7", 7)]:
            with self.subTest(script):
                result = self.run_script(script, "--no-retry-exit-code", 42)
                self.assertEqual(result.returncode, status)

    def test_an_evicted_job_keeps_its_own_status(self):
        script = "cat bad-label.txt; touch ready; exec sleep 60"
        process = self.start("run", "--no-retry-exit-code=42", "sh", "-c", script)
        wait_for((self.folder / "ready").exists, "the job")
        process.terminate()
        self.assertEqual(process.wait(60), -signal.SIGTERM)

    def test_a_code_that_a_failure_policy_cannot_match_is_refused(self):
        for code in (0, 256):
            result = self.run_script("echo ran", "--no-retry-exit-code", code)
            self.assertEqual((result.returncode, result.stdout), (2, b""))

    def test_the_termination_message_is_written_in_place(self):
        mounted = self.write("termination-log", "")
        inode = mounted.stat().st_ino
        self.run_script(FAILING, "--report", mounted)
        self.assertEqual(mounted.stat().st_ino, inode)
        self.assertLessEqual(mounted.stat().st_size, 4096)
        self.assertRegex(mounted.read_text(), r"\ADevice assert.*\[label\.[a-z-]+\]")
