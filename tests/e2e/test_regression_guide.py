"""Runs the commands of docs/regression-sets.md in one shell, and holds them to the output that it shows."""
import os
import re
import subprocess

import harness

END = "-- exit status"


def steps_of(guide):
    """Each command, with the lines shown below it. There, three dots stand for any text."""
    for block in re.findall(r"```console\n(.*?)```", guide, re.DOTALL):
        for step in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
            command, *shown = step.splitlines()
            yield command, shown


class Guide(harness.Scratch):
    def test_goes_from_an_incident_to_a_passing_replay(self):
        guide = (harness.ROOT / "docs/regression-sets.md").read_text()
        steps = list(steps_of(guide))
        steps.append((re.search(r"^- run: (.*)", guide, re.MULTILINE)[1], ["2 of 2 cases passed..."]))
        (self.folder / "understudy").symlink_to(harness.PROGRAM)
        script = "".join(f'{command}\necho "{END} $?"\n' for command, _ in steps)
        env = {**self.env, "PATH": f"{self.folder}:/usr/bin:{os.environ['PATH']}", "TMPDIR": str(self.folder)}
        printed = subprocess.run(["sh", "-c", script], cwd=harness.ROOT, env=env, text=True, timeout=120,
                                 stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
        results = re.findall(rf"(.*?){END} (\d+)\n", printed, re.DOTALL)
        self.assertEqual(len(results), len(steps), printed)
        for (command, shown), (output, status) in zip(steps, results):
            self.assertEqual(status, "1" if command.endswith("# exits with 1") else "0", f"{command}\n{output}")
            self.assertEqual(output.count("warning:"), "\n".join(shown).count("warning:"), output)
            self.assertRegex(output, re.escape("\n".join(shown) or "...").replace(re.escape("..."), r"[\s\S]*"))


if __name__ == "__main__":
    harness.main()
