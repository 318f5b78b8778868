"""The routines of text and memory that `sonde check` runs in the C library's place."""

from checked_case import SEED, CheckedCase, not_for_peer
from harness import build, main

ROUTINES = "check/routines.c"
FAULTS = "reads_past_the_end", "stops_in_time", "writes_past_the_end", "overlaps"


class Addresses(CheckedCase):
    @not_for_peer
    def test_results_are_those_of_the_c_library(self):
        command = [*build("check/routine-results.c"), SEED, 4000]
        native = self.execute(*command).stdout.splitlines()
        self.assertEqual(len({line.split()[0] for line in native}), 49)
        self.assertEqual(self.check(command).result.stdout.splitlines(), native)

    def test_faults(self):
        self.assert_scenarios(ROUTINES, *FAULTS)

    @not_for_peer
    def test_faults_in_a_static_program(self):
        self.assert_scenarios(ROUTINES, *FAULTS, command=build(ROUTINES, "-static"))

    def test_signals_and_long_texts(self):
        self.assert_scenarios(ROUTINES, "fortified", "starts_again_after_a_fault", "linear_time")


class Definedness(CheckedCase):
    mode = []
    test_results_are_those_of_the_c_library = Addresses.test_results_are_those_of_the_c_library

    def test_faults(self):
        self.assert_scenarios(ROUTINES, *FAULTS)

    def test_undefined_bytes(self):
        self.assert_scenarios(ROUTINES, "undefined_is_carried", "undefined_decides")


if __name__ == "__main__":
    main()
