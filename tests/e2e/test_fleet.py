"""Two capturers, a joiner and three workers, of which one is killed, around a server that restarts."""
import signal

import fleets
import harness


class WholeFleet(fleets.Fleet):
    def talk(self, count, *messages):
        for _ in range(count):
            self.converse(*({"message": message} for message in messages))

    def test_each_case_counts_once_though_a_worker_is_killed_and_the_server_restarts(self):
        capturers = self.capture_replicas(self.url("parts"), self.url("parts"))
        joiner = self.joiner("--settle", "500ms")
        # Its candidate hangs, so it is sure to die with cases in hand.
        doomed = self.worker(output=self.url("runs"), flaw="hang")
        self.talk(2, "hello")
        harness.wait_until(lambda: self.server.case_count("runs") == 2, "the first verdicts")
        self.talk(2, "hello", "risky", "hello")
        harness.wait_until(lambda: self.group()["delivered"]["consumer_seq"] >= 4, "the worker to be stuck")
        workers = [self.worker(output=self.url("runs"), flaw="none") for _ in range(2)]
        self.talk(12, "hello", "hello", "hello")
        harness.wait_until(lambda: self.server.case_count("runs") > 2, "the others' verdicts")
        self.finish(doomed, -signal.SIGKILL, signal.SIGKILL)
        self.server.stop()
        self.talk(12, "hello", "hello", "hello")
        self.server.start()
        self.talk(12, "hello", "hello", "hello")

        for process in [*capturers, joiner]:
            self.finish(process)
        self.finish(self.joiner("--drain"), how=None)
        harness.wait_until(lambda: self.group()["num_pending"] + self.group()["num_ack_pending"] == 0, "the last case")
        for worker in workers:
            worker.terminate()
            self.assertIn(worker.wait(60), (0, 1), worker.said())  # on a slow machine, a late part is inconclusive

        cases = self.stored(self.url("cases"))
        self.assertEqual(sum(len(case["turns"]) for case in cases), self.requests)
        report = self.assert_counted(self.url("runs"), 40, len(cases))
        self.assertEqual(report["outcomes"]["error"], 0)
        self.assertEqual(sorted(case["id"] for case in self.stored(self.url("runs"))),
                         sorted(case["id"] for case in cases))


if __name__ == "__main__":
    harness.main()
