"""One metered request: reserve, forward, pass the response on, charge, and try again if need be."""

import asyncio
import json
import random
import re
import time
from contextlib import suppress
from dataclasses import dataclass, replace

import aiohttp
from aiohttp import web

from redhand.gateway import wire
from redhand.gateway.attempt_state import MOST_TRIES, AttemptState
from redhand.gateway.client import Client, error_response, refusal
from redhand.gateway.dialect import WRONG_SHAPE, Reader, Reply
from redhand.gateway.failures import Failure, FailureKind, least_pause_s, read_failure
from redhand.gateway.halt import Blame
from redhand.gateway.ledger import Denied
from redhand.gateway.meter import Meter, Quote, Reservation
from redhand.text import decode, one_line

_BUDGET_POLL_S = 0.02
_MAX_REASON = 400  # Characters.
_LEAST_FITTED_TOKENS = 500
_FASTEST_TOKENS_PER_S = 1_000  # Bounds reasoning, which is billed but may never be shown.
_LIMIT_NAME = re.compile(r"max_(completion_|output_)?tokens")
_TIMED_OUT_BEYOND = (504, 524)  # A proxy gave up, and the model behind it may have gone on.


@dataclass(frozen=True)
class Timeouts:
    tries: int = MOST_TRIES
    first_pause_s: float = 1.0  # Doubles with each try.
    longest_pause_s: float = 60.0  # Whatever `retry-after` asks for.
    quiet_s: float = 30.0  # Silence past this stops the agent's clock,
    silence_s: float = 600.0  # and past this it is a cut.
    keepalive_s: float = 30.0  # Claude Code gives up on a stream that is silent for 300 s.
    drain_s: float = 30.0  # For responses in flight when the agent ends.


@dataclass
class _Try:
    reservation: Reservation
    reader: Reader
    started_at: float
    billable: bool = True
    ended: bool = False  # The upstream itself said that the response was over.
    booked: bool = False
    last_events: bytes = b""  # Not yet passed on.
    received: int = 0  # Bytes of the stream.
    refit: Quote | None = None  # To send instead: the upstream refused the gateway's own limit.
    retry_after_s: float | None = None
    buffered: web.Response | None = None  # The response, unless it was streamed.

    @property
    def reply(self) -> Reply:
        return self.reader.reply

    @property
    def may_pass(self) -> bool:
        return self.reply.failure is not None and self.reply.failure.kind is FailureKind.PASSING


@dataclass(eq=False)
class Exchange:
    state: AttemptState
    client: Client
    quote: Quote
    aside: bool
    meter: Meter
    session: aiohttp.ClientSession
    timeouts: Timeouts

    async def run(self) -> web.StreamResponse:
        try:
            return await self._try_until_done()
        finally:
            self.state.in_flight.discard(self)
            self.state.waits.end(self)

    async def _try_until_done(self) -> web.StreamResponse:
        number = 0
        while reservation := await self._reserve():
            number, request = number + 1, self.quote.request
            attempt = _Try(reservation, request.dialect.reader(request.body), time.time())
            await self._forward(attempt)
            if self.client.stream is not None:
                return await self._end_stream(self.client.stream, attempt)
            if attempt.refit is not None:
                self.quote, number = attempt.refit, 0
            elif self.state.halt is None and self._worth_retrying(attempt, number):
                await self._pause(number, attempt)
            elif attempt.reply.whole or self.state.halt is None:
                return attempt.buffered or error_response(502, "the upstream did not answer")
        halt = self.state.halt
        return refusal(halt.reason if halt else "the budget has no room for this")

    async def _end_stream(self, stream: web.StreamResponse, attempt: _Try) -> web.StreamResponse:
        """Only the client can try again now, and it may do so with no pause of its own."""
        if self._worth_retrying(attempt, self.state.failures):
            await self._pause(self.state.failures, attempt)
        if attempt.last_events:
            await self.client.write({}, attempt.last_events)
        if attempt.may_pass:
            self.client.break_off()
        return stream

    @property
    def _wanted(self) -> bool:
        return self.state.halt is None and not self.state.closing and not self.client.gone

    async def _reserve(self) -> Reservation | None:
        self.state.in_flight.add(self)
        while self._wanted:
            granted = await self.meter.reserve(self.quote)
            if isinstance(granted, Reservation):
                return granted
            if granted is Denied.FOR_GOOD:
                self._out_of_budget("had no room for the agent's next request")
                break
            self._stop_the_clock()
            await asyncio.sleep(_BUDGET_POLL_S)
        return None

    async def _forward(self, attempt: _Try) -> None:
        request = self.quote.request
        body = request.dialect.limit_output(request, attempt.reservation.output_tokens)
        try:
            self._heard()
            answer = await self.client.forward(
                self.session, request.dialect, body, self.timeouts.silence_s
            )
            try:
                if answer.status == 200 and answer.streamed:
                    await self._pass_stream(answer, attempt)
                else:
                    await self._buffer(answer, attempt)
            finally:
                answer.close()
        except wire.BROKEN as error:
            attempt.billable = not isinstance(error, wire.NEVER_SENT)
            attempt.reply.failure = wire.read_error(error, self.state.upstream.url)
        finally:
            await self._book(attempt)

    async def _pass_stream(self, answer: wire.Answer, attempt: _Try) -> None:
        """The opening events wait for the model's first output, so that a retry can go unseen."""
        events, reply, held = wire.EventStream(attempt.reader), attempt.reply, bytearray()

        async def release() -> None:
            data = bytes(held)
            held.clear()
            await self.client.write(answer.headers, data)

        async def keep_alive() -> None:
            while True:
                await asyncio.sleep(self.timeouts.keepalive_s)
                held.extend(attempt.reader.keepalive)
                await release()

        keeper = asyncio.create_task(keep_alive())
        try:
            async for lines in answer.lines(self._heard):
                attempt.received += len(lines)
                held += events.feed(lines)
                if reply.over:
                    break
                if reply.begun or self.client.stream is not None:
                    await release()
            else:
                held += events.close()
        finally:
            keeper.cancel()
        _note_end(attempt)
        # Booked first: the client's next request may follow its last event at once.
        await self._book(attempt)
        if reply.whole:
            await release()
        elif reply.begun:
            await self.client.write(answer.headers, b"")
        attempt.last_events = bytes(held)
        if held and attempt.ended:
            attempt.buffered = web.Response(body=attempt.last_events, headers=answer.headers)
        await answer.finish()

    async def _buffer(self, answer: wire.Answer, attempt: _Try) -> None:
        data = await answer.read()
        attempt.buffered = web.Response(status=answer.status, body=data, headers=answer.headers)
        attempt.retry_after_s = answer.retry_after_s
        body = {"error": decode(data)}
        with suppress(*WRONG_SHAPE):
            body = dict(json.loads(data))
            if answer.status == 200:
                attempt.reader.read_body(body)
        if answer.status != 200:
            attempt.billable = answer.status in _TIMED_OUT_BEYOND
            failure = read_failure(answer.status, body)
            if answer.status == 429 and self._is_allowance_spent(answer):
                failure = replace(failure, kind=FailureKind.ACCOUNT)
            attempt.reply.failure = _worded(f"answered {answer.status}", failure)
            if answer.status in (400, 422):
                attempt.refit = self._refit(failure.reason, attempt.reservation.output_tokens)
        elif attempt.reply.over:
            _note_end(attempt)
        else:
            attempt.reply.failure = Failure(
                FailureKind.PASSING, "sent a response that is not the API's"
            )

    def _is_allowance_spent(self, answer: wire.Answer) -> bool:
        """Whether the upstream asks for a longer wait than all the tries together would make."""
        if answer.retry_after_s is None:
            return answer.allowance_spent
        return answer.retry_after_s > MOST_TRIES * self.timeouts.longest_pause_s

    def _refit(self, complaint: str, limit: int) -> Quote | None:
        """The limit that the gateway adds may be more than a model or its context allows."""
        request = self.quote.request
        if reworded := request.dialect.reword(request, complaint):
            return replace(self.quote, request=reworded)
        named = _LIMIT_NAME.search(complaint) or re.search(rf"\b{limit}\b", complaint)
        if named and request.asked_output is None and limit // 2 >= _LEAST_FITTED_TOKENS:
            return replace(self.quote, max_output=limit // 2)
        return None

    async def _book(self, attempt: _Try) -> None:
        """Record the step, lay any blame, and close the reservation; once."""
        if attempt.booked:
            return
        attempt.booked = True
        state, reply, request = self.state, attempt.reply, self.quote.request
        if not reply.over:
            reply.failure = Failure(FailureKind.PASSING, "cut its response short")
        cost_usd = self.meter.cost(self.quote, reply)
        # A command can start, and send its request, before the response that asks for it is over.
        self.aside = self.aside or state.is_aside(request, beside_another=False)
        state.in_flight.discard(self)
        if reply.whole or reply.bill or reply.calls or reply.messages or reply.reasoning:
            state.transcript.add(request, reply, cost_usd, attempt.started_at)
        if reply.failure is None:
            state.bound.learn(request, reply)
            state.succeed(reply, cost_usd, self.aside)
            if reply.out_of_tokens and not self.aside:
                self._blame_cut(reply, attempt.reservation.output_tokens)
        elif not (self.aside or state.closing or attempt.refit):
            state.fail(request, reply.failure, billable=attempt.billable)
        unseen = int((time.time() - attempt.started_at) * _FASTEST_TOKENS_PER_S)
        written_at_most = attempt.received + unseen if attempt.ended else None
        await self.meter.close(attempt.reservation, reply, attempt.billable, written_at_most)
        if reply.failure is None and state.first_answered is None:
            state.first_answered = await self.client.copy(request.dialect)

    def _blame_cut(self, reply: Reply, limit: int) -> None:
        """A client's own limit, a model's and a full context are not the gateway's doing."""
        if limit < self.quote.max_output:
            self._out_of_budget("cut a response short")
        elif limit == self.state.max_output and (not reply.bill or reply.usage.output > limit / 2):
            self.state.reach_output_cap()

    def _worth_retrying(self, attempt: _Try, number: int) -> bool:
        return attempt.may_pass and number < self.timeouts.tries and not self.aside

    async def _pause(self, number: int, attempt: _Try) -> None:
        self._stop_the_clock()
        # Jittered, so that parallel attempts do not all come back at once.
        backoff_s = self.timeouts.first_pause_s * 2 ** (number - 1) * random.uniform(0.75, 1)
        pause_s, failure = attempt.retry_after_s, attempt.reply.failure
        if pause_s is None:
            pause_s = least_pause_s(failure.reason if failure else "", backoff_s)
        until = time.monotonic() + min(pause_s, self.timeouts.longest_pause_s)
        while self._wanted and (left_s := until - time.monotonic()) > 0:
            await asyncio.sleep(min(left_s, 0.1))

    def _out_of_budget(self, what: str) -> None:
        if not self.aside:
            self.state.stop(f"the run's cost ceiling {what}", Blame.BUDGET)

    def _stop_the_clock(self, after_s: float = 0.0) -> None:
        if not self.aside:
            self.state.waits.begin(self, after_s)

    def _heard(self) -> None:
        self._stop_the_clock(self.timeouts.quiet_s)


def _note_end(attempt: _Try) -> None:
    """An error inside a 200 response is billed only if the model had started."""
    reply = attempt.reply
    attempt.ended = reply.over
    if reply.failure is not None:
        attempt.billable = reply.begun
        reply.failure = _worded("ended its response with an error", reply.failure)


def _worded(what: str, failure: Failure) -> Failure:
    said = one_line(" ".join(failure.reason.split()))[:_MAX_REASON]
    return replace(failure, reason=f"{what}: {said}" if said else what)
