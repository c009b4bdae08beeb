"""Turns a request into a reservation, and its response into a charge."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

from redhand.gateway.dialect import Reply, Request
from redhand.gateway.ledger import Budget, Denied, Ledger
from redhand.gateway.prices import Bill, Prices
from redhand.model import Usage

_T = TypeVar("_T")
_LEAST_OUTPUT_TOKENS = 2_000


@dataclass(frozen=True)
class Quote:
    """A request and the most input tokens that it can be billed for."""

    label: str
    request: Request
    input_tokens: int
    max_output: int  # The client's limit, within the run's cap.


@dataclass(frozen=True)
class Reservation:
    quote: Quote
    entry: int
    output_tokens: int  # The limit to send: the request's own, or less as the budget runs out.
    usd: float


@dataclass
class _Experience:
    """What this run has seen of a model. A compatible upstream may bill more than it was sent."""

    longest_output: int = 0
    unseen_input: int = 0
    excess_output: int = 0


class Meter:
    """Shared by every attempt of a gateway, and used on its event loop."""

    def __init__(self, budget: Budget, prices: Prices) -> None:
        self.prices = prices
        self._budget = budget
        self._seen: defaultdict[str, _Experience] = defaultdict(_Experience)

    def unseen_input(self, model: str) -> int:
        return self._seen[model].unseen_input

    async def reserve(self, quote: Quote) -> Reservation | Denied:
        for output in self._output_limits(quote):
            usd = self._worst_case(quote, output)
            entry = await asyncio.to_thread(self._budget.reserve, quote.label, usd)
            if isinstance(entry, int):
                return Reservation(quote, entry, output, usd)
            if entry is Denied.FOR_NOW:
                return entry
        return Denied.FOR_GOOD

    def is_free(self, quote: Quote) -> bool:
        return self._worst_case(quote, quote.max_output) == 0

    def cost(self, quote: Quote, reply: Reply) -> float:
        """What is known to have been spent on a reply."""
        return self._price(quote, reply.bill) if reply.bill else 0.0

    async def close(
        self, reservation: Reservation, reply: Reply, billable: bool, written_at_most: int | None
    ) -> None:
        """`written_at_most` bounds the output of a response that the upstream itself ended."""
        quote, entry, bill = reservation.quote, reservation.entry, reply.bill
        if bill and reply.whole:
            self._learn(reservation, bill)
            await self._call(self._budget.settle, entry, self._price(quote, bill))
        elif bill and bill.input_tokens:
            # The input is known. The model may have gone on to its limit after the cut.
            most = self._most_output(quote, reservation.output_tokens)
            output = max(bill.usage.output, min(most, written_at_most or most))
            at_most = replace(bill, usage=replace(bill.usage, output=output), charged_usd=None)
            await self._call(self._budget.abandon, entry, self._price(quote, at_most))
        elif billable:
            await self._call(self._budget.abandon, entry, reservation.usd)
        else:
            await self._call(self._budget.settle, entry, 0.0)

    def _output_limits(self, quote: Quote) -> Iterator[int]:
        """Lower limits let a run spend the last of its budget, where replies have been short."""
        request, limit = quote.request, quote.max_output
        longest = self._seen[request.model].longest_output
        least = max(_LEAST_OUTPUT_TOKENS, longest, request.least_output)
        yield limit
        while limit > least:
            limit = max(limit // 2, least)
            yield limit

    def _worst_case(self, quote: Quote, output_limit: int) -> float:
        request, tokens = quote.request, quote.input_tokens
        output = self._most_output(quote, output_limit)
        bills = [Bill(Usage(input=tokens, output=output), terms=request.terms)]
        if request.may_cache:
            written = Usage(cache_write=tokens, output=output)
            bills.append(Bill(written, tokens * request.may_cache_for_an_hour, request.terms))
        return max(self._price(quote, bill) for bill in bills)

    def _most_output(self, quote: Quote, limit: int) -> int:
        return max(limit, self._seen[quote.request.model].excess_output)

    def _price(self, quote: Quote, bill: Bill) -> float:
        bill = replace(bill, terms={**quote.request.terms, **bill.terms})
        return self.prices.cost(quote.request.dialect.vendor, quote.request.model, bill)

    def _learn(self, reservation: Reservation, bill: Bill) -> None:
        seen = self._seen[reservation.quote.request.model]
        seen.longest_output = max(seen.longest_output, bill.usage.output)
        if bill.input_tokens > reservation.quote.input_tokens:
            seen.unseen_input = max(seen.unseen_input, bill.input_tokens)
        if bill.usage.output > reservation.output_tokens:
            seen.excess_output = max(seen.excess_output, bill.usage.output)

    async def _call(self, method: Callable[..., _T], *arguments: object) -> _T:
        """Any budget but a ledger of this process may have a network to cross."""
        if isinstance(self._budget, Ledger):
            return method(*arguments)
        return await asyncio.to_thread(method, *arguments)
