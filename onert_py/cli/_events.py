"""The options that say when a streamed class counts as heard, and the events that `run` lists."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import click

from onert_py.data.frame_times import FrameTimes
from onert_py.data.outputs import Output
from onert_py.decoding.events import Decision, Event, EventRule, decision_for, gives_scores


def event_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command `events`, which is None unless one of these options is given."""

    @click.option("--events", "is_asked", is_flag=True, help="Decide when each class of a stream is heard.")
    @click.option("--threshold", type=float, help="The least mean score of an event; 0.8 for probabilities.")
    @click.option("--smoothing", metavar="TIME", help="Average scores over so many frames, or such as 200ms.")
    @click.option("--quiet-time", metavar="TIME", help="The pause before a class counts again, such as 1s.")
    @functools.wraps(command)
    def with_events(
        is_asked: bool, threshold: float | None, smoothing: str | None, quiet_time: str | None, **others: Any
    ) -> None:
        rule = EventRule(threshold=threshold, smoothing=smoothing, quiet_time=quiet_time)
        command(events=rule if is_asked or rule != EventRule() else None, **others)

    return with_events


class Listed(NamedTuple):
    output: Output
    times: FrameTimes
    decision: Decision
    events: list[Event]

    def json_fields(self) -> dict[str, Any]:
        rule = {key: getattr(self.decision, key) for key in ("threshold", "smoothing", "quiet_time")}
        events = [
            {"label": self._label(each), "seconds": self.times.seconds(each.frame)} | each._asdict()
            for each in self.events
        ]
        return {"event_rule": rule, "events": events}

    def lines(self) -> Iterator[str]:
        _, threshold, smoothing, quiet_time = self.decision
        count = f"{len(self.events):,} event{'s' * (len(self.events) != 1)}" if self.events else "no events"
        yield f"{count} (threshold {threshold:g}; smoothing {smoothing} and quiet time {quiet_time} frames)"
        for each in self.events:
            seconds = self.times.seconds(each.frame)
            when = f"step {self.times.end(each.frame):,}" if seconds is None else f"{seconds:.2f} s"
            name = self._label(each) if self.output.labels else f"class {each.class_index}"
            yield f"  {name} at {when}, score {each.score:.4f}"

    def _label(self, event: Event) -> str:
        labels = self.output.labels
        return labels[event.class_index] if len(labels) == self.output.width else str(event.class_index)


def listed_events(output: Output, times: FrameTimes, rule: EventRule | None) -> Listed | None:
    """Unless they are asked for, only probabilities have events."""
    spec = replace(output.spec, shape=output.shape[1:])
    has_probabilities = gives_scores(spec) and not any(
        ((x < 0) | (x > 1)).any() for x in output.real_blocks()
    )
    if not rule and not has_probabilities:
        return None
    # A threshold outside 0 to 1 shows that these scores only happen to lie within.
    if rule and rule.threshold is not None and not 0 <= rule.threshold <= 1 and not output.spec.scale:
        has_probabilities = False
    decision = decision_for(
        rule or EventRule(), spec, times.frame_seconds, has_probabilities=has_probabilities
    )
    return Listed(output, times, decision, list(decision.events(output.blocks())))
