"""`copy` makes one case of a conversation whose turns reached different replicas."""
import json
import os
import signal

import fleets
import harness
from fleets import case, messages_of, turn


class Join(fleets.Fleet):
    def test_folders_of_two_replicas_are_joined_and_share_what_they_learned(self):
        capturers = self.capture_replicas("a/", "b/")
        for _ in range(3):
            self.converse({"message": "one quillfeather"}, {"message": "two", "last_name": "Quillfeather"},
                          {"message": "three"})
        for capturer in capturers:
            self.finish(capturer)
        parts = self.stored("a/") + self.stored("b/")
        self.assertIn("quillfeather", json.dumps(parts))  # a part alone knows less
        self.assertIn(["missing-beginning"], [part.get("doubts") for part in parts])
        self.understudy("copy", "b/", "a/", "-o", "whole.zst")
        wholes = self.stored("whole.zst")
        self.assertEqual([([said.split()[0] for said in messages_of(whole)], whole.get("doubts")) for whole in wholes],
                         [(["one", "two", "three"], None)] * 3)
        self.assertNotIn("quillfeather", json.dumps(wholes).lower())

    def test_a_killed_joiner_loses_and_doubles_nothing_and_a_late_part_says_so(self):
        self.publish("parts", case("c", turn("two", 2, last_name="Quillfeather"), doubts=["missing-beginning"]))
        joiner = self.joiner("--settle", "1h")
        harness.wait_until(lambda: self.group("parts", "copy")["num_ack_pending"] == 1, "the part to be held")
        self.finish(joiner, -signal.SIGKILL, signal.SIGKILL)
        self.publish("parts", case("c", turn("one quillfeather", 1)), case("d", turn("two", 2)))
        joiner = self.joiner("--settle", "10ms")  # far less than the held part takes to come back
        harness.wait_until(lambda: self.server.case_count("cases") == 2, "the joined cases")
        self.finish(joiner)
        whole = next(one for one in self.stored(self.url("cases")) if one["id"] == "c")
        self.assertEqual(([said[:3] for said in messages_of(whole)], whole.get("doubts")), (["one", "two"], None))
        self.assertNotIn("quillfeather", json.dumps(whole).lower())

        # As if it had died before any acknowledgement.
        self.server.api("CONSUMER.DELETE.parts.copy")
        self.publish("parts", case("c", turn("three", 3)), case("d", turn("one", 1), turn("three", 3)))
        self.finish(self.joiner("--drain"), how=None)
        self.assertEqual([(messages_of(one), one["doubts"]) for one in self.stored(self.url("cases"))[2:]],
                         [(["three"], ["missing-beginning"]), (["one", "three"], ["gap"])])

    def test_past_its_bound_it_writes_the_oldest_early_and_a_folder_is_recalled_too(self):
        noise = " ".join(os.urandom(2).hex() for _ in range(1000))
        self.publish("parts", *(case(f"c{n}", turn(noise)) for n in range(20)))
        joiner = self.joiner("--settle", "1h", "--hold-size", "20K", output="out/")
        harness.wait_until(lambda: self.group("parts", "copy")["num_pending"] == 0, "every part to be taken")
        self.finish(joiner)
        self.assertRegex(joiner.said(), "(?s)written before they were quiet.*wait in the stream")
        self.server.api("CONSUMER.DELETE.parts.copy")
        self.finish(self.joiner("--drain", output="out/"), how=None)
        self.assertEqual([one["id"] for one in self.stored("out/")], [f"c{n}" for n in range(20)])


if __name__ == "__main__":
    harness.main()
