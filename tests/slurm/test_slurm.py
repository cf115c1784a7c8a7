"""The Slurm commands where a small test cluster cannot take them: newer accounting, forgotten jobs
and broken set-ups. system_slurm.py has the rest, against the real thing."""

import os
import subprocess
import time

from job_support import BAD_LABEL, NO_MEMORY, ROOT, Mailbox, write_script
from slurm_case import SlurmTest

SUBJECT = "Slurm Job_id=77 Name=train Failed, Run time 00:00:09, FAILED, ExitCode 1"


class QueryTest(SlurmTest):
    def test_accounting_has_what_the_controller_forgot(self):
        self.write("logs/train-00077.out", BAD_LABEL)
        self.account((77, 77, "FAILED", "1:0", "logs/%x-%5j.out"))
        self.assertEqual(self.report(77)["failure"], "device-assert")
        self.assertEqual(self.cudawhy("slurm", "--exit-code", 77).returncode, 1)

    def test_before_accounting_knew_paths_logs_are_found_by_name(self):
        self.write("logs/train-77.err", BAD_LABEL)
        self.write("logs/train-177.err", NO_MEMORY)
        self.account((77, 77, "CANCELLED by 1000", "0:0", ""), knows_paths=False)
        report = self.report(77)
        names = [os.path.basename(one["name"]) for one in report["inputs"]]
        self.assertEqual(sorted(names), ["job state", "train-77.err"])
        self.assertEqual(report["failure"], "device-assert")

    def test_each_state_is_explained_without_help_from_the_log(self):
        self.write("slurm-77.out", "step 1\n")
        os.utime(self.folder / "slurm-77.out", (time.time() - 60,) * 2)
        for state, cause in [
            ("OUT_OF_MEMORY", "killed.host-memory"),
            ("NODE_FAIL", "killed.node-failure"),
            ("PREEMPTED", "killed.preempted"),
            ("DEADLINE", "killed.time-limit"),
        ]:
            self.account((77, 77, state, "0:125", "slurm-%j.out"))
            self.assertEqual(self.report(77)["causes"][0]["id"], cause)

    def test_a_log_of_another_job_is_not_taken_for_this_ones(self):
        log = self.write("train.log", BAD_LABEL)
        self.account((77, 77, "FAILED", "1:0", "train.log"))
        os.utime(log, (-10000, -10000))
        report = self.report(77)
        self.assertEqual(report["failure"], "host-error")
        self.assertIn("older than the job", report["warnings"][0])
        os.utime(log, (time.time() + 9000,) * 2)
        self.assertIn("changed after the job ended", self.report(77)["warnings"][0])

    def test_a_named_log_is_added_but_not_read_twice(self):
        self.write("slurm-77.out", BAD_LABEL)
        self.write("rank-1.log", BAD_LABEL)
        self.account((77, 77, "FAILED", "1:0", "slurm-%j.out"))
        self.assertEqual(self.report(77, "rank-1.log", "slurm-77.out")["assertion_lines"], 8)

    def test_a_large_array_says_how_much_was_read(self):
        tasks = [(100 + i, f"77_{i}", "CANCELLED", "0:0", "%A_%a.out") for i in range(60)]
        self.account(*tasks, (77, "77_60", "FAILED", "1:0", "%A_%a.out"))
        self.write("77_60.out", BAD_LABEL)
        report = self.report(77)
        self.assertEqual(report["failure"], "device-assert")
        self.assertIn("61 failed", report["notes"][0])
        self.assertIn("Only 50 failed tasks", report["limits_hit"][0])

    def test_a_job_that_slurm_forgot_is_found_by_name_or_refused(self):
        result = self.cudawhy("slurm", 77)
        self.assertEqual((result.returncode, result.stdout), (2, b""))
        self.assertRegex(result.stderr, b"Invalid job id.*storage is disabled")
        self.write("slurm-77.out", BAD_LABEL)
        report = self.report(77)
        self.assertEqual(report["failure"], "device-assert")
        self.assertIn("logs alone", " ".join(report["notes"]))

    def test_a_newer_slurm_gives_the_sluid_the_gpus_and_the_failed_node(self):
        sluid = "sEKNKTV3WPV500"
        self.write(f"train-{sluid}.out", "step 1\n")
        cells = [77, 77, "NODE_FAIL", "0:0", "0:0", os.getuid(), "me", "n[1-2]", 100, 3700]
        cells += [self.folder, "train", "train-%S.out", "", "ml", "big", "cpu=8,gres/gpu=4", "n2"]
        row = "\x1f".join(map(str, [*cells, sluid, sluid]))
        write_script(self.bin / "sacct", f"echo '{row}'")
        for name in (77, sluid):
            report = self.report(name)
            self.assertIn(sluid, report["inputs"][0]["name"])
            self.assertEqual(report["origin"]["host"], "n2")
            facts = ["77", "train", "me", "ml", "big", "n[1-2]", 4, 3600, 3700, "NODE_FAIL"]
            self.assertEqual(list(report["job"].values()), facts)

    def test_what_is_no_job_id_is_refused(self):
        for word in ("77.0", "slurm-77.out", "77_", "0", "7,8", "sEKNKTV3WPV5-0"):
            result = self.cudawhy("slurm", word)
            self.assertEqual(result.returncode, 2)
            self.assertIn(b"is not a Slurm job id", result.stderr)


class MailTest(SlurmTest):
    def setUp(self):
        super().setUp()
        self.mailbox = Mailbox(self.folder)
        self.settings.write_text(f'format = 1\n[notify]\nsendmail = "{self.mailbox.sendmail}"\n')
        self.write("slurm-77.out", BAD_LABEL)
        self.environment.update(
            SLURM_JOB_ID="77",
            SLURM_JOB_UID=str(os.getuid()),
            SLURM_JOB_STATE="FAILED",
            SLURM_JOB_MAIL_TYPE="Failed",
            SLURM_JOB_NODELIST="n1",
            SLURM_JOB_WORK_DIR=str(self.folder),
        )

    def run_mailprog(self):
        command = [ROOT / "samples/slurm/mailprog.sh", "-s", SUBJECT, "me@example.com"]
        subprocess.run(command, env=self.environment, check=True, stderr=subprocess.DEVNULL)

    def mail(self):
        self.run_mailprog()
        [message] = self.mailbox.messages()
        return message["Subject"], message.get_content()

    def test_the_diagnosis_needs_no_answer_from_the_controller(self):
        subject, body = self.mail()
        self.assertTrue(subject.startswith(SUBJECT + ": Device assert"), subject)
        self.assertIn("t >= 0 && t < n_classes", body)

    def test_other_mail_is_left_alone(self):
        self.environment.update(SLURM_JOB_MAIL_TYPE="Began", SLURM_JOB_STATE="RUNNING")
        subject, body = self.mail()
        self.assertEqual((subject, body.strip()), (SUBJECT, ""))

    def test_the_plain_mail_is_sent_when_the_analysis_fails(self):
        self.write("config/cudawhy/patterns/bad.toml", "format = [")
        self.environment["XDG_CONFIG_HOME"] = str(self.folder / "config")
        subject, body = self.mail()
        self.assertEqual(subject, SUBJECT)
        self.assertRegex(body, "could not explain this job: .*bad.toml")

    def test_the_plain_mail_is_sent_when_the_analysis_crashes(self):
        write_script(self.bin / "scontrol", "kill -KILL $PPID")  # Its parent is the analysis.
        subject, body = self.mail()
        self.assertEqual(subject, SUBJECT)
        self.assertIn("died of SIGKILL", body)

    def test_the_plain_mail_is_sent_when_cudawhy_is_broken(self):
        (self.bin / "cudawhy").unlink()
        write_script(self.bin / "cudawhy", "exit 127")
        write_script(self.bin / "mail", f'printf "%s\\n" "$@" > {self.folder}/plain')
        self.run_mailprog()
        arguments = (self.folder / "plain").read_text().splitlines()
        self.assertEqual(arguments, ["-s", SUBJECT, "--", "me@example.com"])
