"""Machines made of Linux namespaces: each has its own network, files and processes, and no way out."""

import json
import os
import shlex
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support import ROOT, require_program, unavailable, wait_until

# A machine's first process. It reaps orphans, and ends the machine when the test closes its pipe or dies.
_INIT = (
    "import signal, sys; signal.signal(signal.SIGCHLD, signal.SIG_IGN); print(flush=True); sys.stdin.read()"
)
_UNSHARE = ["unshare", "--net", "--mount", "--pid", "--fork", "--mount-proc"]


class Machine:
    def __init__(self, name, address, home):
        self.name, self.address, self.home = name, address, home
        home.mkdir(parents=True)
        inherited = {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}
        inherited = {key: value for key, value in inherited.items() if key not in ("PYTHONPATH", "TMPDIR")}
        # Ray trips over a Python with a space in its path.
        (home.parent / f"{name}'s venv").symlink_to(sys.prefix)
        self.python = home.parent / f"{name}'s venv" / Path(sys.executable).relative_to(sys.prefix)
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        self.environment = inherited | {"HOME": str(home), "PATH": path, "OMP_NUM_THREADS": "1"}
        self._started = []
        self._outer = subprocess.Popen(
            [*_UNSHARE, sys.executable, "-S", "-c", _INIT], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._outer.stdout.readline()
        (self.init,) = psutil.Process(self._outer.pid).children()

    def start(self, *command, **options):
        enter = ["nsenter", "--target", self.init.pid, "--net", "--mount", "--pid", f"--wdns={self.home}"]
        process = subprocess.Popen([*map(str, enter), *map(str, command)], env=self.environment, **options)
        self._started.append(process)
        return process

    def run(self, *command, status=0):
        """Returns the command's output and errors together. A `status` of None returns the status too."""
        process = self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        output, _ = process.communicate(timeout=600)
        if status is None:
            return process.returncode, output
        assert process.returncode == status, f"{command} on {self.name}:\n{output}"
        return output

    def cli(self, *arguments, status=0):
        return self.run(self.python, "-m", "balatro_rl", *arguments, status=status)

    def json(self, *arguments):
        return json.loads(self.cli(*arguments, "--json"))

    def hide_all_but(self, *kept):
        """Gives it a /tmp of its own, and no view of the other machines. The test still sees its home."""
        own = self.home.parent
        kept = [ROOT, *map(Path, {sys.prefix, sys.base_prefix}), own, *kept]
        steps = []
        for number, hidden in enumerate([own.parent, Path("/tmp")]):
            (cover := own / f"cover-{number}").mkdir()
            for path in (path for path in kept if path.is_relative_to(hidden)):
                (place := cover / path.relative_to(hidden)).mkdir(parents=True, exist_ok=True)
                steps.append(["mount", "--bind", path, place])
            steps.append(["mount", "--rbind", cover, hidden])
        self.run("sh", "-c", " && ".join(shlex.join(map(str, step)) for step in steps))

    def processes(self, words=""):
        """Those with these words in their command."""
        found = []
        commands = [psutil.Process(each.pid) for each in self._started if each.poll() is None]
        for process in (
            child for parent in (self.init, *commands) for child in parent.children(recursive=True)
        ):
            with suppress(psutil.NoSuchProcess):
                if words in " ".join(process.cmdline()):
                    found.append(process)
        return found

    def attempts_to_leave(self):
        """How often something here has aimed at an address outside the test's network."""
        names, values = (
            line.split() for line in Path(f"/proc/{self.init.pid}/net/snmp").read_text().splitlines()[:2]
        )
        return int(values[names.index("OutNoRoutes")])

    def pull_the_plug(self):
        """SIGKILL for every process on the machine."""
        if self._outer.stdin.closed:
            return
        self._outer.stdin.close()
        for process in self._started:
            if process.poll() is None:  # nsenter stops itself when its command is stopped.
                process.send_signal(signal.SIGCONT)
            process.wait()
        self._outer.wait()
        self._outer.stdout.close()


class Network:
    def __init__(self, folder):
        for program in "unshare", "nsenter", "ip":
            require_program(program)
        if subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode:
            unavailable("this user may not make namespaces")
        self._folder, self._machines = folder, []
        self._hosts, self._resolver = folder / "hosts", folder / "resolv.conf"
        self._hosts.write_text(f"127.0.0.1 localhost {socket.gethostname()}\n")
        self._resolver.write_text("nameserver 127.0.0.1\n")
        self._switch = Machine("switch", None, folder / "switch/home")
        self._switch.run("ip", "link", "add", "switch", "up", "type", "bridge")

    def add(self, name, shared=()):
        number = len(self._machines) + 1
        self._machines.append(machine := Machine(name, f"10.77.0.{number}", self._folder / name / "home"))
        with self._hosts.open("a") as hosts:
            print(machine.address, name, file=hosts)
        # From outside the switch's own process namespace, where the machine's number means nothing.
        link = f"link add port{number} up master switch type veth peer name eth0 netns {machine.init.pid}"
        subprocess.run(
            ["nsenter", "--target", str(self._switch.init.pid), "--net", "ip", *link.split()], check=True
        )
        machine.run(
            "sh",
            "-c",
            f"ip link set lo up && ip address add {machine.address}/24 dev eth0 && ip link set eth0 up",
        )
        machine.run("mount", "--bind", self._hosts, "/etc/hosts")
        machine.run("mount", "--bind", self._resolver, "/etc/resolv.conf")
        machine.hide_all_but(*shared)
        wait_until(lambda: "state UP" in machine.run("ip", "link", "show", "eth0"), "the link")
        return machine

    def close(self):
        for machine in *self._machines, self._switch:
            machine.pull_the_plug()
