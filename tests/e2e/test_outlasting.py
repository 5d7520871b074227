"""An interface that goes away, a clock that jumps and a candidate that breaks, under the running program."""
import http.client
import json
import socket
import struct
import subprocess
import time
from datetime import datetime
from pathlib import Path

import harness
from shadowing import AGENT, METRICS, Shadowing, say

HOUR = 3600


def ip(*commands):
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


def shapes(cases):
    return sorted((len(case["turns"]), case.get("doubts", [])) for case in cases)


class Interface(Shadowing):
    """Loopback's packets are copied onto a veth pair, as a switch's mirror port would."""

    def plug(self):
        ip("link add tap0 type veth peer name tap1", "link set tap0 up", "link set tap1 up")

    def setUp(self):
        super().setUp()
        self.plug()
        self.addCleanup(subprocess.run, ["ip", "link", "del", "tap0"], stderr=subprocess.DEVNULL)
        self.loopback = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
        self.addCleanup(self.loopback.close)
        self.loopback.bind(("lo", 0x0800))
        self.loopback.setblocking(False)

    def say(self, is_seen=True, **fields):
        conversation = say("hello", **fields)["conversation_id"]
        with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as wire:
            try:
                while frame := self.loopback.recv(65536):
                    if is_seen:
                        wire.sendto(frame, ("tap1", 0))
            except BlockingIOError:
                return conversation

    def outlast(self, take_away, bring_back):
        process = self.capture(*METRICS, interface="tap0", settle="1h")
        self.say()
        cut = self.say()
        time.sleep(0.1)
        take_away()
        self.await_line("tap0 is down or gone")
        self.assertEqual(self.health(), (503, "interface: the interface tap0 is down or gone\n"))
        self.say(is_seen=False, conversation_id=cut)
        bring_back()
        self.await_line("tap0 is back")
        self.assertEqual(self.health()[0], 200)
        self.say(conversation_id=cut)
        self.say(conversation_id=self.say())
        cases = shapes(self.finish(process, 0))
        self.assertEqual([turns for turns, _ in cases], [1, 2, 2])
        self.assertEqual(cases[1:], [(2, []), (2, ["gap"])])
        self.assertEqual(self.printed().count("down or gone:"), 1)
        self.assertEqual(self.account("capture")["interface_outages"], 1)

    def test_down_and_up(self):
        self.outlast(lambda: ip("link set tap0 down"), lambda: ip("link set tap0 up"))

    def test_deleted_and_made_again(self):
        self.outlast(lambda: ip("link del tap0"), self.plug)

    def test_the_briefest_absence_is_noticed_and_a_stop_needs_no_interface(self):
        process = self.capture(interface="tap0")
        ip("link set tap0 down", "link set tap0 up")
        self.await_line("tap0 is back")
        self.say()
        self.await_cases(1)
        ip("link del tap0")
        self.assertEqual(len(self.finish(process, 0)), 1)
        self.assertEqual(self.account("capture")["interface_outages"], 2)


class Clock(Shadowing):
    def setUp(self):
        super().setUp()
        library = self.folder / "set_clock.so"
        subprocess.run(["gcc", "-shared", "-fPIC", "-o", library, Path(__file__).parent / "programs/set_clock.c"],
                       check=True)
        self.env.update(LD_PRELOAD=str(library), CLOCK_FILE=str(self.folder / "clock"),
                        ASAN_OPTIONS=self.env.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0")

    def jump(self, seconds):
        with open(self.folder / "clock", "ab") as changes:
            changes.write(struct.pack("qq", time.time_ns(), seconds))

    def test_a_conversation_is_whole_and_in_order_across_jumps_and_has_the_new_time(self):
        process = self.capture(settle="1h")
        conversation = say("one")["conversation_id"]
        self.jump(5 * HOUR)
        say("two", conversation_id=conversation)
        self.await_line("forward by 18,000 s")
        self.jump(-8 * HOUR)
        say("three", conversation_id=conversation)
        self.await_line("back by 28,800 s")
        [case] = self.finish(process, 0)
        self.assertRegex(json.dumps(case), "one.*two.*three")
        self.assertEqual(shapes([case]), [(3, [])])
        for turn in case["turns"]:
            started = datetime.fromisoformat(turn["request"]["started"].replace("Z", "+00:00"))
            self.assertAlmostEqual(started.timestamp(), time.time() - 3 * HOUR, delta=600)
        self.assertEqual(self.account("capture")["clock_jumps"], 2)

    def test_a_notice_is_still_known_for_understudys_own(self):
        self.start(*AGENT, 8090, stderr=subprocess.DEVNULL)
        harness.wait_for_port(8090)
        process = self.watch("database", "--notify", "http://127.0.0.1:8090/hook", "--env", "LD_PRELOAD=", *METRICS)
        self.jump(HOUR)
        say("risky")
        harness.wait_until(lambda: self.metric("notify_failed_total"), "the notice")
        self.assertEqual(len(self.finish(process, 1)), 1)
        self.assertEqual(self.account("capture")["exchanges"], 1)

    def test_a_jump_back_holds_no_case(self):
        self.capture(settle="300ms")
        say("before")
        self.jump(-3 * HOUR)
        self.await_cases(1)
        say("after")
        self.await_cases(2)

    def test_nor_does_a_jump_cut_a_mirrors_conversation(self):
        process = self.launch("capture", "--listen", 9000, "--settle", "1h", "-o", "out.zst", ready="capturing on")
        say("one", port=9000, conversation_id="talk-4711")
        self.jump(5 * HOUR)
        say("two", port=9000, conversation_id="talk-4711")
        self.await_line("forward by 18,000 s")
        self.assertEqual([len(case["turns"]) for case in self.finish(process, 0)], [2])


class Candidate(Shadowing):
    def outcomes(self, process, status):
        return [case["verdict"]["outcome"] for case in self.finish(process, status)]

    def test_production_serves_a_kept_alive_client_while_the_candidate_reads_nothing(self):
        deaf = "import socket, time; listener = socket.create_server(('127.0.0.1', 8080)); time.sleep(600)"
        process = self.watch("", "--queue-size", "4K", "--timeout", "10m", *METRICS,
                             agent=["/usr/bin/python3", "-c", deaf])
        client = http.client.HTTPConnection("127.0.0.1", 8080, timeout=30)
        self.addCleanup(client.close)
        for _ in range(60):
            client.request("POST", "/chat", '{"message": "hello"}', {"connection": "keep-alive"})
            self.assertIn(b"Hello.", client.getresponse().read())
        harness.wait_until(lambda: self.metric("capture_cases_total") == 60, "every case")
        harness.wait_until(lambda: self.metric("watch_cases_shed_total") > 30, "cases to be shed")
        self.assertLessEqual(self.metric("queue_bytes"), 4096)
        self.assertIsNone(process.poll())

    def test_a_500_where_production_did_nothing_is_an_error(self):
        process = self.watch("fail")
        say("risky")
        self.assertEqual(self.outcomes(process, 1), ["error"])
        self.assertIn("500", self.printed())
        self.assertIn("Not ready", self.understudy("report", "out.zst").stdout)

    def break_candidate(self):
        process = super().break_candidate()
        say("hello")
        self.await_line("exited with status 9")
        return process

    def test_cases_wait_for_a_candidate_that_will_not_start_for_a_while(self):
        process = self.break_candidate()
        say("hello")
        self.assertEqual(self.health(), (503, "agent: the agent does not start\n"))
        (self.folder / "switch/off").unlink()
        self.await_line("the agent has started again")
        self.assertEqual(self.health()[0], 200)
        self.assertEqual(self.outcomes(process, 1), ["error", "same", "same"])
        self.assertEqual(self.printed().count("exited with status 9"), 1)

    def test_one_interrupt_ends_the_wait_and_the_cases_are_counted(self):
        process = self.break_candidate()
        say("hello")
        self.assertEqual(self.outcomes(process, 1), ["error"])
        self.assertEqual(self.account("watch")["cases_abandoned"], 2)


if __name__ == "__main__":
    harness.main()
