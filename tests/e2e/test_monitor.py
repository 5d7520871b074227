"""--metrics and --log-format, on each command that has them."""
import json
import os
import pty
import random
import shutil
import signal
import socket
import subprocess
import urllib.request
from pathlib import Path

import harness
import recordings
from monitoring import Log, get, log_entry, scrape, wait_for_metric

METRICS, MIRROR = 9464, 9000
AGENT = ["/usr/bin/python3", "agent.py", 8081]


def mirror(message):
    request = urllib.request.Request(f"http://127.0.0.1:{MIRROR}/chat", json.dumps({"message": message}).encode(),
                                     {"content-type": "application/json"})
    with urllib.request.urlopen(request, timeout=20) as response:
        response.read()


class Monitor(harness.Scratch):
    def setUp(self):
        super().setUp()
        shutil.copy(Path(__file__).with_name("scripted_agent.py"), self.folder / "agent.py")

    def launch(self, command, *args, output="out.zst"):
        process = self.start(harness.PROGRAM, command, "--metrics", METRICS, "--log-format", "json", "-o", output,
                             *args, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        log = Log(process)
        log.wait_for(f"http://127.0.0.1:{METRICS}/metrics")
        return process, log

    def finish(self, process, status):
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(60), status)

    def assert_accounts_were_scraped(self, first, last, stages):
        accounts = [r for r in harness.read_records(self.folder / "out.zst") if r["type"] == "account"]
        self.assertLessEqual(stages, {account["stage"] for account in accounts})
        stored = {f"understudy_{account['stage']}_{name}_total".replace("-", "_"): value
                  for account in accounts for name, value in account["counters"].items()}
        self.assertEqual({name: last.get(name) for name in stored}, stored)
        self.assertEqual(set(first), set(last), "every series is there from the start")

    def test_watch_shows_every_stage_and_the_last_scrape_is_the_stored_account(self):
        process, log = self.launch("watch", "--listen", MIRROR, "--agent-port", 8081, "--settle", "50ms",
                                   "--threads", 2, "--quiet-time", "20ms", "--", *AGENT, "database")
        first = scrape(METRICS)
        self.assertEqual({first[name] for name in first if name.startswith("understudy_") and "_total" in name}, {0})
        log.wait_for("watching")
        mirror("I am ana.rossi@rossiworks.test")
        mirror("risky")
        wait_for_metric(METRICS, "understudy_store_cases_written_total", 2)
        wait_for_metric(METRICS, "understudy_capture_case_without_baseline_total", 2)
        wait_for_metric(METRICS, "understudy_redact_redacted_email_domain_total", 1)
        last = scrape(METRICS)
        self.assertNotIn("rossi", get(METRICS, "/metrics")[1])
        self.assertEqual(get(METRICS, "/healthz"), (200, "ok\n"))
        self.assertEqual(last["understudy_losses_total capture case_without_baseline"], 2)
        self.assertEqual(last["understudy_violations_total boundary"], 1)
        for gauge in ("process_resident_memory_bytes", "process_open_fds", "understudy_last_case_timestamp_seconds",
                      "understudy_last_verdict_timestamp_seconds", "understudy_healthy"):
            self.assertGreater(last[gauge], 0, gauge)
        self.finish(process, 1)
        self.assert_accounts_were_scraped(first, last, {"capture", "redact", "watch", "replay", "input", "store"})
        outcomes = [case["verdict"]["outcome"] for case in harness.read_cases(self.folder / "out.zst")]
        for outcome in ("same", "reworded", "changed", "inconclusive", "error"):
            self.assertEqual(last[f"understudy_verdicts_total {outcome}"], outcomes.count(outcome))
        self.assertTrue(any("boundary violation" in entry.get("summary", "") for entry in log.whole()))

    def test_capture_logs_a_loss_once_while_it_runs_and_outlasts_bad_scrapers(self):
        process, log = self.launch("capture", "--listen", MIRROR, "--settle", "50ms")
        first = scrape(METRICS)
        for n in range(200):
            client = self.enterContext(socket.create_connection(("127.0.0.1", METRICS)))
            client.sendall(b"GET /metrics HTTP/1.1\r\n" + (b"\r\n" if n % 50 == 0 else b"x-never: ends"))
        for request, status in ((b"GET /" + b"a" * 16380, b"431"), (b"\x16\x03\x01\n\n", b"400")):
            with socket.create_connection(("127.0.0.1", METRICS)) as client:
                client.sendall(request)
                self.assertEqual(client.recv(100).split()[1], status)
        self.assertEqual([get(METRICS, "/")[0], get(METRICS, "/metrics", "DELETE")[0]], [404, 405])
        self.assertEqual(get(METRICS, "/healthz?x", "HEAD"), (200, ""))
        for count in (1, 2, 3):
            mirror(f"hello {count}")
            wait_for_metric(METRICS, "understudy_capture_case_without_baseline_total", count)
        wait_for_metric(METRICS, "understudy_capture_cases_total", 3)  # a tick later, if another thread writes them
        last = scrape(METRICS)
        self.assertLessEqual(last["process_open_fds"], first["process_open_fds"] + 33)
        loss = log.wait_for('"counter":"case_without_baseline"')
        self.assertEqual((loss["level"], loss["stage"], loss["value"]), ("warning", "capture", 1))
        self.assertIn("--port", loss["hint"])
        self.finish(process, 0)
        entries = log.whole()
        self.assertEqual([entry["value"] for entry in entries if entry.get("counter") == loss["counter"]], [1, 3])
        [summary] = [entry for entry in entries if entry["message"].startswith("captured 3 cases")]
        self.assertEqual(summary["counters"]["cases"], 3)
        self.assert_accounts_were_scraped(first, last, {"capture", "redact"})

    def test_health_fails_while_the_candidate_keeps_crashing(self):
        process, log = self.launch("watch", "--listen", MIRROR, "--agent-port", 8081, "--settle", "50ms",
                                   "--quiet-time", "20ms", "--", *AGENT, "crash")
        for _ in range(5):
            mirror("risky")
        wait_for_metric(METRICS, "understudy_healthy", 0)
        self.assertEqual(get(METRICS, "/healthz"), (503, "candidate: it crashed or hung in each of the last 5 plays\n"))
        self.assertIn("about to fail", log.wait_for("agent_output")["agent_output"])
        mirror("hello")
        wait_for_metric(METRICS, "understudy_healthy", 1)
        wait_for_metric(METRICS, "understudy_replay_agent_restarts_total", 5)
        self.finish(process, 1)
        self.assertNotIn("4f9c2b7e", json.dumps(log.whole()))

    def test_health_fails_while_the_disk_is_full(self):
        disk = self.folder / "disk"
        disk.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64k", "none", disk], check=True)
        self.addCleanup(subprocess.run, ["umount", "--lazy", disk])
        process, log = self.launch("capture", "--listen", MIRROR, "--settle", "50ms", output="disk/")
        (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free))
        mirror(" ".join(random.Random(1).choices("abcdefghij", k=30_000)))
        wait_for_metric(METRICS, "understudy_healthy", 0)
        status, reason = get(METRICS, "/healthz")
        self.assertEqual(status, 503)
        self.assertRegex(reason, "^output: .*space")
        log.wait_for('"level":"error"')
        (disk / "ballast").unlink()
        wait_for_metric(METRICS, "understudy_healthy", 1)

    def test_sink(self):
        process, log = self.launch("sink", "--listen", 9001, "--settle", "20ms")
        first = scrape(METRICS)
        get(9001, "/refunds", "POST")
        with socket.create_connection(("127.0.0.1", 9001)) as client:
            client.sendall(b"*1\r\n$8\r\nFLUSHALL\r\n")
            wait_for_metric(METRICS, "understudy_violations_total boundary", 1)
        wait_for_metric(METRICS, "understudy_sink_connections_refused_total", 1)
        self.assertEqual(log.wait_for('"counter":"connections_refused"')["stage"], "sink")
        last = scrape(METRICS)
        self.assertEqual(last["understudy_sink_actions_total"], 1)
        self.finish(process, 0)
        self.assert_accounts_were_scraped(first, last, {"sink", "redact"})
        self.assertIn("wrote out.zst", log.whole()[-1]["message"])

    def test_copy_takes_its_settings_from_the_configuration_and_answers_while_its_output_waits(self):
        bulk = recordings.get("http://shop.test/", body=" ".join(random.Random(1).choices("abcdefghij", k=400_000)))
        recordings.write_cases(self.folder / "cases.jsonl", {"one": [{"kind": "read", **bulk}]})
        (self.folder / "understudy.yaml").write_text(f"monitor:\n  metrics: {METRICS}\n  log_format: json\n")
        process = self.start(harness.PROGRAM, "copy", "cases.jsonl", "-o", "-", stdout=subprocess.PIPE,
                             stderr=subprocess.PIPE, text=True)
        log = Log(process)
        log.wait_for("/metrics")
        self.assertEqual(scrape(METRICS)["understudy_copy_parts_joined_total"], 0)
        process.stdout.buffer.read()
        self.assertEqual(process.wait(60), 0)
        self.assertIn("copied 1 case", log.whole()[1]["message"])

    def test_errors_are_one_object_each(self):
        recordings.write_cases(self.folder / "cases.jsonl", {"one": []})
        taken = self.enterContext(socket.create_server(("127.0.0.1", METRICS)))
        hostile = r'printf "one \"quoted\"\n\033[2J{\"level\":\"info\"}\n"; exit 3'
        for args, status, words in (
            (["capture", "--nonsense"], 2, "no option --nonsense"),
            (["capture", "--metrics", "ninety"], 2, "does not end in a port"),
            (["sink", "--metrics", taken.getsockname()[1]], 2, "already in use"),
        ):
            [entry] = map(log_entry, self.understudy(*args, "--log-format=json", status=status).stderr.splitlines())
            self.assertEqual(entry["level"], "error")
            self.assertIn(words, entry["message"])
            self.assertTrue(entry["hint"])
        done = self.understudy("replay", "cases.jsonl", "--port", 8081, "-o", "run.zst", "--log-format", "json",
                               "--", "sh", "-c", hostile, status=2)
        [entry] = map(log_entry, done.stderr.splitlines())
        self.assertIn('one "quoted"\n', entry["message"])
        self.assertNotIn("\033", done.stderr)

    def test_a_terminal_gets_no_colour_either(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        process = self.start(harness.PROGRAM, "sink", "--listen", "0.0.0.0:0", "--log-format", "json", "-o", "out.zst",
                             stderr=theirs, env={**self.env, "NO_COLOR": "", "TERM": "xterm"})
        with open(ours, closefd=False) as terminal:
            entry = log_entry(terminal.readline())
        self.assertEqual(entry["level"], "warning")
        self.assertTrue(entry["message"].startswith("0.0.0.0"), entry)
        self.finish(process, 0)


if __name__ == "__main__":
    harness.main()
