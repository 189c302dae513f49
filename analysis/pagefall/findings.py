"""What a study found, in words."""

from collections import Counter
from collections.abc import Callable, Iterator

from . import text
from .cliffs import SAFE_FACTOR, Curve, cliff_buffers, curves_of
from .scaling import scalings_of
from .stats import ModelRange
from .study import (
    SPREAD,
    Case,
    Study,
    along,
    axis_name,
    choices,
    describe,
    describe_shared,
    grouped,
    value_text,
    varying,
)

MOST_CURVES = 3  # Per workload; the table of cliffs has them all.
NOT_MODELLED = {"staging": "--staging", "carveout_bytes": "--carveout", "pipeline": "--pipeline"}


def workload_findings(study: Study, cases: list[Case]) -> dict[str, list[str]]:
    """Sentences about each workload among `cases`, which are of one platform."""
    curves = curves_of(cases)
    buffers = cliff_buffers(study, curves)
    findings = {}
    for workload, own in grouped(cases, lambda case: str(case["workload"])).items():
        axes = varying(own)
        own_curves = [curve for curve in curves if curve.cases[0]["workload"] == workload]
        sentences = [
            *_cliff_sentences(own_curves, buffers, axes),
            *_policy_sentences(own, axes),
            *(sentence for axis in choices(own) for sentence in _choice_sentences(own, axis, axes)),
            *_scaling_sentences(own, axes),
        ]
        findings[workload] = (sentences or _time_sentences(own)) + _failure_sentences(own)
        findings[workload] += _range_sentences(own)
        if rough := next(filter(None, (case.row["notes"].get("rough") for case in own)), None):
            findings[workload].append(f"The model is rough here: {rough.rstrip('.')}.")
    return findings


def caveats(study: Study) -> list[str]:
    """What a reader must know before trusting the rest."""
    statuses = Counter(case.status for case in study.cases)
    dropped = sum(case.figure("dropped_records") > 0 for case in study.cases)
    amounts = {
        "Wrong results, left out of every figure": statuses["wrong"],
        "Timed out, and drawn as lower bounds where those are known": statuses["timeout"],
        "No result": len(study.cases) - statuses["ok"] - statuses["wrong"] - statuses["timeout"],
        "The profiler dropped records, so counts are too low": dropped,
        "Left out because the same case ran again": study.repeated,
    }
    lines = [f"{what}: {text.count(n, 'case')}." for what, n in amounts.items() if n]
    modelled = [case for case in study.cases if case.platform.modelled]
    lines += [
        f"The model ignores {flag}, so modelled times cannot show what it changes."
        for axis, flag in NOT_MODELLED.items()
        if axis in varying(modelled)
    ]
    lines += [f"{line}." for line in study.results.caveats]
    return lines + [f"The merge was incomplete: {line}" for line in study.results.incomplete[:5]]


def _where(case: Case, axes: list[str], *without: str) -> str:
    """Such as "With um, 2 GPUs: ", to start a sentence about one of several series."""
    settings = describe(case, [axis for axis in axes if axis not in without])
    return f"With {settings}: " if settings else ""


def _sentence(where: str, rest: str) -> str:
    return where + rest if where else rest[0].upper() + rest[1:]


def _cliff_sentences(
    curves: list[Curve], buffers: dict[Case, tuple[str, float]], axes: list[str]
) -> Iterator[str]:
    if curves and not any(curve.base for curve in curves):
        yield "No cliff can be placed, since no case at ratio 0 finished."
    curves = [curve for curve in curves if curve.base]
    curves = [curve for curve in curves if not curve.cases[0]["trace"]] or curves
    curves.sort(key=lambda c: (c.cases[0]["policy"] != "um", c.cases[0]["gpus"], -len(c.cases)))
    for curve in curves[:MOST_CURVES]:
        yield _sentence(_where(curve.cases[0], axes, "ratio"), _cliff_words(curve, buffers))
    if rest := curves[MOST_CURVES:]:
        cliffs = sum(curve.cliff is not None for curve in rest)
        yield f"Of {text.count(len(rest), 'further curve')}, {cliffs} reached a cliff."


def _if_wide(ends: ModelRange, style: Callable[[float], str]) -> str:
    return f" (the model's range is {text.span(ends, style)})" if ends.wide else ""


def _cliff_words(curve: Curve, buffers: dict[Case, tuple[str, float]]) -> str:
    cliff, before, safe = curve.cliff, curve.last_before_cliff, curve.last_safe
    shown = cliff or before
    if shown is curve.base:
        return "only ratio 0 finished, so no cliff can be placed."
    words = (
        f"the cliff lies between ratio {before['ratio']:g} and {cliff['ratio']:g}"
        if cliff
        else f"no cliff up to ratio {before['ratio']:g}"
    )
    words += (
        f", where it takes {'' if shown.ok else 'at least '}{text.factor(curve.slowdown(shown))} "
        f"as long as at 0{_if_wide(curve.slowdown_range(shown), text.factor)}."
    )
    if cliff in buffers:
        name, times = buffers[cliff]
        words += f" Buffer {name} causes it, and is migrated {text.number(times)} times."
    elif cliff:
        words += " No counters name the buffer behind it."
    return words + ("" if safe is before else f" {_safety_words(curve, safe)}")


def _safety_words(curve: Curve, safe: Case) -> str:
    unsafe = curve.cases[curve.cases.index(safe) + 1]
    if not unsafe.ok:
        why = f"ended as {unsafe.status}"
    elif curve.slowdown(unsafe) > SAFE_FACTOR:
        why = f"takes {text.factor(curve.slowdown(unsafe))} as long"
    else:
        why = f"may take {text.factor(curve.slowdown_range(unsafe).high)} as long"
    return f"It is safe only up to ratio {safe['ratio']:g}, since at {unsafe['ratio']:g} it {why}."


def _contest(rivals: list[Case], axis: str, usual: object) -> tuple[Case, str]:
    """The fastest of `rivals`, and words on its lead over the usual choice or the runner-up."""

    def named(case: Case) -> str:
        return f"“{value_text(axis, case[axis])}”"

    best, *others = sorted(rivals, key=lambda case: (not case.ok, case.seconds))
    other = next((case for case in others if case[axis] == usual), others[0])
    winner, loser = f"{axis_name(axis)} {named(best)}", named(other)
    lead = other.seconds / best.seconds
    if not other.ok and lead <= 1:
        return best, f"{winner} finished, while {loser} was stopped too early to compare."
    if best.time.overlaps(other.time) or lead < 1.005:
        where = " in the model" if best.platform.modelled else ", within the noise"
        return best, f"{winner} and {loser} are level{where}."
    gain = f"{'' if other.ok else 'at least '}{text.factor(lead)} as fast as {loser}"
    for rival in [other, *others]:
        if (rival.model_range.low if rival.ok else rival.bound) <= best.model_range.high:
            doubt = "their ranges overlap" if rival is other else f"{named(rival)} may be faster"
            return best, f"the model favours {winner}, {gain}, but {doubt}, so measure both."
    once = " (one repetition)" if len(best.samples) == 1 and not best.platform.modelled else ""
    return best, f"{winner} wins, {gain}{once}."


def _contests(cases: list[Case], axis: str) -> list[list[Case]]:
    rivals = along([case for case in cases if case.timed], axis)
    return [each for each in rivals if any(case.ok for case in each)]


def _policy_sentences(cases: list[Case], axes: list[str]) -> Iterator[str]:
    """The winner at the lowest and the highest ratio, of the widest comparison."""
    families = grouped(_contests(cases, "policy"), lambda each: each[0].key(["policy", "ratio"]))
    if not families:
        return
    family = max(families.values(), key=lambda each: sum(map(len, each)))
    family.sort(key=lambda rivals: rivals[0]["ratio"] or 0)
    for rivals in family[:1] + family[1:][-1:]:
        best, words = _contest(rivals, "policy", "um")
        yield _sentence(_where(best, axes, "policy"), words)


def _choice_sentences(cases: list[Case], axis: str, axes: list[str]) -> Iterator[str]:
    """The comparison at the largest size, where fixed costs matter least."""
    if axis != "counters" and (contests := _contests(cases, axis)):
        rivals = max(contests, key=lambda each: each[0].row["footprint_bytes"])
        best, words = _contest(rivals, axis, None)
        yield _sentence(_where(best, axes, axis), words)


def _scaling_sentences(cases: list[Case], axes: list[str]) -> Iterator[str]:
    """The best and the worst scaling at the lowest ratio, where paging interferes least."""
    by_ratio = grouped(scalings_of(cases), lambda each: each.base["ratio"] or 0)
    scalings = by_ratio[min(by_ratio)] if by_ratio else []
    scalings.sort(key=lambda each: -each.efficiency(each.cases[-1]).value)
    for scaling in scalings[:1] + scalings[1:][-1:]:
        base, last = scaling.base, scaling.cases[-1]
        kernels = scaling.kernel_speedup(last).value
        yield _sentence(
            _where(base, axes, *SPREAD, "scaling", "share_gpu"),
            f"{last['scaling']} scaling from {base['gpus']} to {describe(last, ['gpus'])} gives a "
            f"speed-up of {text.factor(scaling.speedup(last).value)}, an efficiency of "
            f"{text.percent(scaling.efficiency(last).value)}"
            + (", on ranks that may share one card." if last["share_gpu"] else ".")
            + (f" Kernels and exchanges alone gain {text.factor(kernels)}." if kernels > 0 else ""),
        )


def _time_sentences(cases: list[Case]) -> list[str]:
    done = sorted((case for case in cases if case.ok), key=lambda case: case.time.value)
    if not done:
        return ["No case gave a usable time."]
    if len(done) > 1:
        ends = [
            f"{text.seconds(case.time.value)} ({describe(case, varying(done))})"
            for case in (done[0], done[-1])
        ]
        return [f"Times range from {ends[0]} to {ends[1]}."]
    time, repetitions = done[0].time, text.count(len(done[0].samples), "repetition")
    noise = (
        f"; {text.seconds(time.low)} to {text.seconds(time.high)}" if time.low < time.high else ""
    )
    settings = describe_shared(done, without=["workload"])
    detail = _if_wide(done[0].model_range, text.seconds) or f" ({repetitions}{noise})"
    return [f"With {settings}: it takes {text.seconds(time.value)}{detail}."]


def _range_sentences(cases: list[Case]) -> list[str]:
    wide = [case for case in cases if case.model_range.wide]
    if not wide:
        return []
    widest = max(wide, key=lambda case: case.model_range.high / (case.model_range.low or 1e-9))
    settings, why = describe(widest, varying(cases)), widest.row["notes"].get("range", "")
    return [
        f"The model's range is wide in {text.count(len(wide), 'case')}. The widest is "
        f"{text.span(widest.model_range, text.seconds)}{settings and f', with {settings}'}"
        f"{why and ': ' + why.rstrip('.')}."
    ]


def _failure_sentences(cases: list[Case]) -> list[str]:
    sentences = []
    for status, failed in grouped(cases, lambda case: case.status).items():
        if status != "ok":
            reason = failed[0].row["reason"][:200].rstrip(".")
            example = (", such as: " if len(failed) > 1 else ": ") + reason if reason else ""
            sentences.append(f"{text.count(len(failed), 'case')} ended as {status}{example}.")
    return sentences
