"""A real two-node Slurm on this host, with the sample hooks installed. Jobs run as an ordinary
user and hooks as Slurm's own, as they do on a cluster."""

import contextlib
import ctypes
import json
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import unittest
from pathlib import Path

from job_support import CUDAWHY, ROOT, Mailbox, Webhook, leave_the_network, wait_for, write_script

SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
OWNER = pwd.getpwnam("daemon")  # An account without rights that every Debian has.
SITE_SETTINGS = Path("/etc/cudawhy/settings.toml")
NODES = {"gpu1": 7001, "gpu2": 7002}


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def take_a_copy_of_etc(copy):
    """This process, and all that it starts, then sees `copy` as /etc, and may change it freely."""
    clone_newns = 0x00020000
    if ctypes.CDLL(None).unshare(clone_newns) != 0:
        raise unittest.SkipTest("a private mount namespace needs root")
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    subprocess.run(["cp", "--archive", "/etc", copy], check=True)
    subprocess.run(["mount", "--bind", copy, "/etc"], check=True)


class SlurmCluster(contextlib.ExitStack):
    def start(self):
        if os.geteuid() != 0 or not shutil.which("slurmctld", path=SYSTEM_PATH):
            raise unittest.SkipTest("needs root and slurm-wlm")
        leave_the_network()
        self.callback(os.umask, os.umask(0o022))
        self.root = Path(self.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
        self.root.chmod(0o755)
        take_a_copy_of_etc(self.root / "etc")
        self.callback(subprocess.run, ["umount", "--lazy", "/etc"], check=True)
        self.home = self.folder("home", OWNER.pw_name)
        self.spool = self.folder("cudawhy-spool", "slurm")
        self.mailbox = Mailbox(self.root)
        self.webhook = Webhook()
        self.callback(self.webhook.close)
        # The build folder may be closed to other users.
        self.program = Path(shutil.copy(CUDAWHY, self.folder("bin", "root")))
        self.samples = Path(shutil.copytree(ROOT / "samples/slurm", self.root / "samples"))
        self.environment = {
            "PATH": f"{self.program.parent}:{SYSTEM_PATH}",
            "SLURM_CONF": str(self.root / "slurm.conf"),
            "CUDAWHY_SETTINGS": str(self.root / "user.toml"),
        }
        self.site_environment = self.environment | {
            "CUDAWHY_SETTINGS": "",
            "CUDAWHY_SPOOL": str(self.spool),
        }
        (self.root / "user.toml").write_text("format = 1\n")
        self.configure()
        self.start_daemons()

    def folder(self, name, owner):
        path = self.root / name
        path.mkdir()
        shutil.chown(path, owner)
        return path

    def hook(self, name):
        """A sample, with the paths that a real cluster has in their usual places."""
        exports = " ".join(f"{key}={value}" for key, value in self.site_environment.items())
        return write_script(self.root / name, f'export {exports}\nexec {self.samples / name} "$@"')

    def set_hook(self, keys='cooldown = "0s"'):
        """Writes the site's settings, with these keys in [hook]."""
        draft = SITE_SETTINGS.with_name("draft")
        draft.parent.mkdir(exist_ok=True)
        draft.write_text(
            f'format = 1\n[notify]\nsendmail = "{self.mailbox.sendmail}"\n'
            f'webhooks = ["{self.webhook.url}"]\n[hook]\n{keys}\n'
        )
        shutil.chown(draft, "root", "slurm")
        draft.chmod(0o640)
        draft.replace(SITE_SETTINGS)

    def configure(self):
        self.set_hook()
        controller = self.folder("controller", "slurm")
        nodes = self.folder("nodes", "root")
        settings = {
            "ClusterName": "cudawhy",
            "SlurmUser": "slurm",
            "SlurmctldHost": "localhost",
            "SlurmctldPort": 7000,
            "SlurmctldPidFile": controller / "pid",
            "StateSaveLocation": controller,
            "SlurmdPidFile": nodes / "%n.pid",
            "SlurmdSpoolDir": nodes / "%n",
            "AuthInfo": f"socket={self.root}/munge/socket",
            # No control groups, and as many CPUs as we claim, so that all jobs run at once.
            "ProctrackType": "proctrack/linuxproc",
            "SlurmdParameters": "config_overrides",
            "SelectType": "select/cons_tres",
            "SelectTypeParameters": "CR_CPU",
            "SchedulerParameters": "batch_sched_delay=0,sched_interval=1",
            "AccountingStorageType": "accounting_storage/slurmdbd",
            "AccountingStoragePass": f"{self.root}/munge/socket",
            "GresTypes": "gpu",
            "JobRequeue": 0,
            "KillWait": 20,
            "MailProg": self.hook("mailprog.sh"),
            "JobCompType": "jobcomp/script",
            "JobCompLoc": self.hook("jobcomp.sh"),
        }
        lines = [f"{key}={value}" for key, value in settings.items()]
        for name, port in NODES.items():
            (nodes / name).mkdir()
            lines.append(f"NodeName={name} NodeHostname=localhost Port={port} CPUs=64 Gres=gpu:2")
        lines.append("PartitionName=all Nodes=ALL Default=YES")
        lines.append("PartitionName=cpu Nodes=ALL")
        (self.root / "slurm.conf").write_text("\n".join(lines) + "\n")
        # Slurm asks only that a GPU's device exists.
        (self.root / "gres.conf").write_text("Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n")

    def daemon(self, *command):
        log = self.enter_context((self.root / "daemons.log").open("a"))
        process = subprocess.Popen(
            command, env=self.environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        self.callback(process.wait, 60)
        self.callback(process.terminate)

    def start_daemons(self):
        munge = self.folder("munge", "root")
        self.admin("mungekey", "--create", f"--keyfile={munge}/key")
        files = [f"--{name}-file={munge}/{name}" for name in ("key", "pid", "seed")]
        self.daemon("munged", "--foreground", f"--socket={munge}/socket", *files)
        wait_for((munge / "socket").exists, "munge")
        self.start_accounting()
        self.daemon("slurmctld", "-D")
        for name in NODES:
            self.daemon("slurmd", "-D", "-N", name)
        try:
            wait_for(lambda: set(self.node_states()) == {"idle"}, "the nodes")
        except (AssertionError, subprocess.CalledProcessError) as error:
            raise AssertionError((self.root / "daemons.log").read_text()) from error
        self.callback(self.wind_down)

    def start_accounting(self):
        data = self.folder("database", "slurm")
        # Without grant tables it needs no set-up, and nothing outside this network can reach it.
        self.daemon(
            "mariadbd",
            "--no-defaults",
            "--user=slurm",
            f"--datadir={data}",
            f"--socket={data}/socket",
            "--skip-grant-tables",
            "--innodb-flush-log-at-trx-commit=0",
        )
        wait_for(lambda: is_listening(3306), "the database")
        settings = self.root / "slurmdbd.conf"
        settings.write_text(
            f"AuthInfo=socket={self.root}/munge/socket\nSlurmUser=slurm\nDbdHost=localhost\n"
            f"PidFile={data}/slurmdbd.pid\nStorageType=accounting_storage/mysql\n"
            "StorageHost=127.0.0.1\n"
        )
        settings.chmod(0o600)
        shutil.chown(settings, "slurm")
        self.daemon("slurmdbd", "-D")
        wait_for(lambda: is_listening(6819), "slurmdbd")

    def wind_down(self):
        self.admin("scancel", "--user", OWNER.pw_name)
        wait_for(lambda: not self.admin("squeue", "--noheader"), "the jobs to end")
        self.await_worker()

    def await_worker(self):
        def is_idle():
            return not [*self.spool.glob("queue/*"), *self.spool.glob("outbox/*")]

        wait_for(is_idle, "the queue and the outbox to empty", 120)

    def admin(self, *command):
        return subprocess.check_output(list(map(str, command)), env=self.environment, text=True)

    def node_states(self):
        return self.admin("sinfo", "--noheader", "--Node", "--format=%T").split()

    def as_owner(self, *command, **options):
        options.setdefault("env", self.environment)
        return subprocess.run(
            list(map(str, command)),
            user=OWNER.pw_uid,
            group=OWNER.pw_gid,
            extra_groups=[],
            cwd=self.home,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
            **options,
        )

    def submit(self, *arguments):
        result = self.as_owner("sbatch", "--parsable", *arguments)
        if result.returncode != 0:
            raise AssertionError(result.stderr)
        return result.stdout.strip()

    def states(self, job):
        return self.admin("squeue", "--noheader", "--states=all", "--format=%T", "-j", job).split()

    def await_end(self, job):
        busy = {"PENDING", "RUNNING", "COMPLETING"}
        wait_for(lambda: not busy & set(self.states(job)), f"job {job} to end", 120)
        return self.states(job)

    def explain(self, job, **options):
        result = self.as_owner(self.program, "slurm", job, "--format=json", **options)
        if result.returncode != 0:
            raise AssertionError(result.stderr)
        return json.loads(result.stdout)

    def mail(self, job):
        def find():
            return [one for one in self.mailbox.messages() if f"Job_id={job} " in one["Subject"]]

        [message] = wait_for(find, f"mail on job {job}", 120)
        return message["Subject"], message.get_content()

    def posts(self, job):
        return [
            it for it in self.webhook.posts if it.get("job", {}).get("id", "").split("_")[0] == job
        ]

    def post(self, job):
        [found] = wait_for(lambda: self.posts(job), f"a post on job {job}", 120)
        return found
