"""What the tests of the advice share."""

from pathlib import Path

from harness import TestCase, build, marked_line

TIMER = "--sampler", "timer"


class AdviceCase(TestCase):
    def advice(self, recording, *options):
        return recording.report(None, "--view", "advice", *options)

    def ids(self, recording, *options):
        return [finding["id"] for finding in self.advice(recording, *options)["advice"]]

    def finds(self, rule, source, habit, mark, *flags, command=None, twin=True):
        """Returns the recording and its finding. `mark` is None where no line can be known."""
        command = [*(command or build(source)), habit]
        recording = self.record(command, *flags)
        self.assertIn(rule, self.ids(recording))
        finding = next(row for row in self.advice(recording)["advice"] if row["id"] == rule)
        self.assertTrue(0 < finding["cost"] <= finding["total"], finding)
        if mark:
            place = finding["places"][0]
            self.assertEqual((Path(place["file"]).name, place["line"]), (Path(source).name, marked_line(source, mark)))
        if twin:
            self.assertNotIn(rule, self.ids(self.record([*command, "mended"], *flags)))
        return recording, finding
