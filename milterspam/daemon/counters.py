"""Counts in memory that all the daemon's processes share. Each worker writes only its own row."""

import mmap
from bisect import bisect_left

from ..judgement import Judgement, Reason

VERDICTS = ("spam", "ham", "unsure")
STATES = ("untrained", "thin", "trusted", "allowed", "error")
SENDER_STATES = ("blocked", "wanted", "junked")
ACTIONS = ("passed", "tagged", "observed", "held", "rejected", "upheld")
FAULTS = (
    "protocol",
    "connection_limit",
    "buffer_limit",
    "idle",
    "worker_died",
    "log_dropped",
    "history_dropped",
)
SCORE_BOUNDS = (-10.0, -5.0, 0.0, 2.5, 5.0, 7.5, 10.0, 15.0)
SECONDS_BOUNDS = (0.0005, 0.001, 0.002, 0.005, 0.02, 0.1, 0.5, 1.0)

_SUMS = ("score_sum", "login_score_sum", "seconds_sum")
_NAMES = (*VERDICTS, *STATES, *ACTIONS, *FAULTS, *SENDER_STATES, "authenticated", *_SUMS)
_PLACES = {name: place for place, name in enumerate(_NAMES)}
_SCORES = len(_NAMES)
_LOGIN_SCORES = _SCORES + len(SCORE_BOUNDS) + 1
_SECONDS = _LOGIN_SCORES + len(SCORE_BOUNDS) + 1
_HEARTBEAT = _SECONDS + len(SECONDS_BOUNDS) + 1
_WIDTH = _HEARTBEAT + 1
SUPERVISOR_ROW, METRICS_ROW, FIRST_WORKER_ROW = 0, 1, 2
_ROWS = FIRST_WORKER_ROW + 256


class Counters:
    def __init__(self) -> None:
        self._cells = memoryview(mmap.mmap(-1, _ROWS * _WIDTH * 8)).cast("d")
        self.write_to(SUPERVISOR_ROW)

    def write_to(self, row: int) -> None:
        self._row = self._cells[row * _WIDTH : (row + 1) * _WIDTH]

    def add(self, name: str) -> None:
        self._row[_PLACES[name]] += 1

    def record(self, judgement: Judgement, action: str, seconds: float) -> None:
        row, verdict = self._row, judgement.verdict
        row[_PLACES["authenticated"]] += bool(judgement.envelope.login)
        row[_PLACES[verdict.label]] += 1
        row[_PLACES[action]] += 1
        row[_PLACES["seconds_sum"]] += seconds
        row[_SECONDS + bisect_left(SECONDS_BOUNDS, seconds)] += 1
        if judgement.reason is Reason.LOGIN:
            row[_PLACES["trusted"]] += 1  # as its header says
            row[_PLACES["login_score_sum"]] += verdict.score
            row[_LOGIN_SCORES + bisect_left(SCORE_BOUNDS, verdict.score)] += 1
        elif verdict.state:
            row[_PLACES[verdict.state]] += 1
        else:
            row[_PLACES["score_sum"]] += verdict.score
            row[_SCORES + bisect_left(SCORE_BOUNDS, verdict.score)] += 1

    def beat(self, alive_at: float) -> None:
        self._row[_HEARTBEAT] = alive_at

    def last_beat(self, row: int) -> float:
        return self._cells[row * _WIDTH + _HEARTBEAT]

    def total(self, name: str) -> float:
        return self._sum(_PLACES[name])

    def score_buckets(self) -> list[float]:
        return list(map(self._sum, range(_SCORES, _LOGIN_SCORES)))

    def login_score_buckets(self) -> list[float]:
        return list(map(self._sum, range(_LOGIN_SCORES, _SECONDS)))

    def seconds_buckets(self) -> list[float]:
        return list(map(self._sum, range(_SECONDS, _HEARTBEAT)))

    def _sum(self, place: int) -> float:
        return sum(self._cells[place::_WIDTH])
