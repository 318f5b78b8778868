"""The sections about `sonde check`."""

from count_sections import against
from measure import SONDE, SOURCES, Command, Plan, Table, output_of, own_peak_bytes, peak_bytes, workload

ADDRESSES_ONLY, ORIGINS = "--undef-value-errors=no", "--track-origins=yes"


def check(*flags: str) -> Command:
    """Some workloads leak, and `cc1plus` uses uninitialised values, so errors do not fail a run."""
    return [SONDE, "check", *flags, "--error-exitcode=0", "-q", "-o", "out.sonde", "--"]


def memcheck(*flags: str) -> Command:
    return ["valgrind", "-q", *flags]


def against_memcheck(plan: Plan, *flags: str) -> Table:
    return against(plan, "`check`", check(*flags), "Memcheck", ["-q", *flags])


def address_time(plan: Plan) -> Table:
    table = against_memcheck(plan, ADDRESSES_ONLY)
    if "containers" not in plan.workloads:
        return table
    sanitized = plan.fastest({"": [sanitized_containers()]})[""]
    cells = {"Workload": "AddressSanitizer build", "containers": f"{sanitized:.2f} s"}
    return [[*row, cells.get(row[0], "")] for row in table]


def definedness_time(plan: Plan) -> Table:
    return against_memcheck(plan)


def origins_time(plan: Plan) -> Table:
    return against_memcheck(plan, ORIGINS)


def sanitized_containers() -> str:
    flags = "-O2 -g -pthread -fsanitize=address".split()
    output_of(["g++", *flags, f"{SOURCES}/containers.cpp", "-o", "containers-asan"])
    return "./containers-asan"


def check_memory(plan: Plan) -> Table:
    """Memcheck is one process, and `check` is two: the program, and the recorder that names its errors."""
    own = "`check`: program + recorder"
    table = [["Workload", "Native", f"{own}, addresses only", "Memcheck, addresses only", own, "Memcheck"]]
    for name in plan.workloads:
        command = workload(name)
        table.append([name, f"{peak_bytes(command) / 1e6:.0f} MB"])
        for mode in ADDRESSES_ONLY, "--undef-value-errors=yes":
            program = peak_bytes(command, check(mode)) / 1e6
            recorder = own_peak_bytes([*check(mode), *command], interval=0.002) / 1e6
            peer = peak_bytes([*memcheck(mode), *command]) / 1e6
            table[-1] += [f"{program:.0f} + {recorder:.0f} MB", f"{peer:.0f} MB"]
    return table


def check_start(plan: Plan) -> Table:
    """Each thread of `containers` does the same work, so two take as long as one if they run at once."""
    program = [*workload("containers")]
    commands = {"true": ["true"], "one": [*program, "1", "30"], "two": [*program, "2", "30"]}
    table = [["Tool", "Running `true`", "Two busy threads, against one"]]
    for label, prefix in ("`check`, addresses only", check(ADDRESSES_ONLY)), ("`check`", check()), ("Memcheck", memcheck()):
        times = plan.fastest({key: [*prefix, *command] for key, command in commands.items()})
        table.append([label, f"{times['true']:.2f} s", f"{times['two'] / times['one']:.2f}x"])
    return table
