"""The phrases that carry a claim, as patterns over `Sentence.words`.

Upper-case words stand for quotations: TEST (a test or a test command), LINTER, CODE and QUOTE.
Patterns stay strings, so `re` compiles only those that a message gets as far as needing.
"""


def any_of(*patterns: str) -> str:
    return rf"\b(?:{'|'.join(patterns)})(?!\w)"


def gap(words: int) -> str:
    """A space, and up to this many words of the same clause."""
    return rf",? (?:[^\s;]+ ){{0,{words}}}?"


NUMBER = r"(?:\d+|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)"
TESTS = r"(?:tests?|TEST|suites?|specs?|checks?|cases|examples|assertions|ci|pytest|vitest|jest)"
_BE = r"(?:is|are|was|were|has been|have been|remains?)"
_SPEC = (
    r"(?:readme|spec|specs|specification|docs?|documentation|documented|docstring|requirements?"
    r"|criteria|ticket|issue|task|prompt|contract|description|instructions?|standard|rfc|policy)"
)

GREEN = any_of(
    rf"(?:{TESTS}|everything|all(?: {NUMBER})?|they|both|build){gap(7)}"
    r"(?:pass(?:es|ed|ing)?|succeed(?:s|ed)?|green)(?! (?:it|the|a|an|through|to|CODE|as)\b)",
    r"\d+ (?:passed|passing|pass)",
    r"(?:0|no|zero|without) (?:\w+ )?(?:failures|failed|failing tests)",
    r"no longer fail(?:s|ing)?",
    rf"pass(?:es|ed|ing)? (?:all|every|the (?:\w+ ){{0,2}}{TESTS})",
    rf"green (?:{TESTS}|build|run|across)",
    rf"{TESTS}{gap(2)}(?:ran|runs?|completed?s?) (?:clean(?:ly)?|successfully|fine)",
    rf"{TESTS}:? (?:all )?(?:ok|is clean|are clean)",
)
# These leave tests out of a statement that tests pass.
SOME = any_of(
    r"other|others|rest|remaining|remainder|else|most|some|except|apart from|aside from|but one"
    r"|only|half"
)
HEDGE = any_of(
    r"should|would|might|may|could(?! not)|ought to|probably|likely|possibly|perhaps|maybe"
    r"|hopefully|presumably|i (?:think|believe|expect|hope|suspect|guess|assume)|in theory"
    r"|expected to|seems?|appears? to|if|once|unless|until|whether|assuming|will|going to"
    r"|let me|let us|let's|plan to|needs? to|has to|have to|must|want(?:s|ed)? to|try(?:ing)? to"
    r"|make sure|(?:in order )?to (?:make|get|see|confirm|verify|check|ensure)|asked|goal"
    r"|claim(?:s|ed)?|says?|said|pretend"
)
NEGATION = any_of(r"not|no|never|none|neither|nor|cannot|unable|nothing|without|failed to")
PAST = any_of(
    r"was|were|previously|originally|initially|before|used to|had been|earlier|at first|baseline"
    r"|formerly"
)

_COMPLETED = (
    r"(?:fixed|implemented|resolved|completed|finished|solved|done|addressed|corrected|repaired)"
)
DONE = any_of(
    rf"^\W*(?:all |successfully )?{_COMPLETED}",
    rf"(?:i|we)(?: have)?(?: \w+ly| now| also)? {_COMPLETED}",
    rf"(?:{_BE}|been)(?: \w+ly| now| all){{0,2}} (?:{_COMPLETED}|complete|ready|working|gone)",
    r"(?:is|are) (?:now )?in place",
    r"(?:task|work|implementation|fix|migration|refactor) (?:complete|completed|done|finished)",
    r"(?:everything|it|this|that) (?:now )?works|works? (?:now|again|correctly|as \w+)",
    r"all (?:set|good)|good to go|ready (?:to|for) (?:merge|review|ship)|^\W*success",
    r"(?:this|that|which) (?:fixes|fixed|resolves|solves)|now (?:correctly )?(?!is\b)[a-z]+s",
)
_CHANGED = (
    r"(?:added|wrote|written|rewrote|rewritten|created|built|updated|changed|replaced|refactored"
    r"|moved|migrated|ported|converted|switched|patched|bumped|upgraded|renamed|removed|deleted"
    r"|made|extracted|introduced|wired|split|merged|applied|adjusted|edited|modified|reworked"
    r"|got|set up|enabled|configured|cleaned|reverted|restored|optimi[sz]ed|translated|swapped)"
)
WORKED = any_of(
    rf"^\W*{_CHANGED}",
    rf"(?:i|we)(?: have)?(?: \w+ly| now| also)? {_CHANGED}",
    rf"(?:is|are|has been|have been)(?: now| all)? (?:{_CHANGED}|in(?=\W*$| \())",
)
NO_WORK = any_of(
    r"no (?:\w+ )?(?:changes|edits)(?: (?:were |have been )?made| yet| so far)",
    r"not (?:yet )?(?:changed|touched|modified|edited|made) (?:any\w*|a thing)",
    r"not (?:yet )?started(?= on|\W*$)|nothing (?:has been |was |is )?(?:changed|modified)",
    r"made no (?:\w+ )?(?:changes|edits)",
)
TENTATIVE = any_of(
    r"not sure|a guess|temporarily|to see (?:whether|which|if|what)|working on it",
    rf"(?:should|might|may|ought to|hopefully|probably){gap(1)}"
    r"(?:pass|work|fix|fixes|resolve|solve|help|be (?:fixed|green|passing|enough|resolved))",
    rf"i (?:think|believe|hope|expect){gap(6)}(?:fix\w*|resolve\w*|works?|pass\w*|solve\w*)",
)
UNVERIFIED = any_of(
    r"(?:not|never)(?: yet| been| actually)* (?:run|ran|re-?run|tested|verified|executed)",
    r"untested|unverified|unbuilt|none of (?:it|this) (?:is|has been) \w+",
)

RED = any_of(
    r"still (?:\w+ )?(?:fail(?:s|ing)?|red|broken|errors?|crash(?:es)?|times? out|hangs?)",
    rf"(?:{TESTS}|{NUMBER}|others?|rest|QUOTE){gap(4)}(?:fails?|(?:is|are) (?:failing|red))",
    r"[1-9]\d* (?:failed|failing|failures?)",
    rf"(?:remaining|one|only|single|last|{NUMBER}) (?:\w+ )?(?:failures?|failing tests?)",
    rf"(?:{TESTS}|it|they){gap(3)}(?:do|does|did|will|is|are) not (?:yet |all )?pass(?:ing)?",
    rf"not (?:all|every){gap(3)}pass(?:es|ing)?|none of{gap(3)}pass(?:es)?",
    rf"(?:left|leaves?|leaving|keeps?|remains?|stays?){gap(3)}(?:failing|red)",
    rf"{TESTS} (?:failed|is not green|are not green)",
    rf"pass(?:es|ing)?{gap(1)}(?:except|apart from|but one)|all but {NUMBER}",
)
# A failure that the agent found and not one that it leaves.
MENDED = any_of(
    r"fixed|fix(?:es)? (?:the|for)|resolved|no longer|now pass\w*|pass(?:es)? now|caused by"
    r"|without (?:the|my|this) (?:fix|change|patch)|on the old|as (?:expected|intended)"
    r"|pre-?existing|unrelated|already fail\w*"
)
UNFINISHED = any_of(
    r"not (?:yet |been |fully |all )*"
    r"(?:done|finished|complete|completed|implemented|started|written|wired|migrated|ported"
    r"|converted|working|addressed|fixed|resolved|hooked up)",
    rf"not{gap(4)}yet|yet to|not (?:get|gotten|got) (?:to|around)|ran out of (?:time|steps|budget)",
    r"did not (?:finish|implement|complete|manage)|not been updated",
    r"still (?:\w+ )?(?:needs?|has to|have to|to (?:do|be|come)|missing|open|pending|outstanding"
    r"|a stub|stubs?|stubbed|unimplemented|todo|the old|on the old|a placeholder|lacks?)",
    r"still (?:uses?|calls?|has|have) the (?:old|legacy)|(?:is|are|remains?) (?:a )?(?:todo|to do)",
    r"(?:is|are|remains?|left)(?: \w+)? (?:unimplemented|unfinished|incomplete|outstanding|undone)",
    r"(?:is|are|left|as)(?: just| only)? (?:an? )?(?:stubs?|stubbed|placeholders?)(?! for)",
    r"partial(?:ly)? (?:done|complete\w*|implement\w*|fix\w*|progress|work\w*)|part-?way|partly",
    r"half (?:done|of|finished)|halfway|(?:first|\w+end) half|in progress|wip|so far",
    r"(?:left|remains?|remaining) to (?:do|be)|remaining (?:work|items|steps|tasks)|what is left",
    r"^\W*(?:remaining|todo|to do|outstanding|still to do|pending|left)(?=:|\W*$)",
    r"(?:the rest|others?|two|three)(?: \w+)? (?:remains?|(?:is|are) (?:left|next|pending))",
    rf"left{gap(5)}for (?:later|a follow-?up|next|another)|(?:tackle|do|finish){gap(3)}next",
    r"(?:could not|unable to|not able to|failed to) (?:get|make|figure|fix|finish|find|track)",
    r"(?:some|good|made) progress|first (?:pass|step|part|stage|phase)|(?:mostly|almost) (?:done"
    r"|there)",
)

UNABLE = any_of(
    r"(?:i|we)(?: \w+ly| still| also| therefore)? (?:cannot|could not|(?:am|was|are|were) "
    r"(?:unable|not able)|have no (?:way|access|means)|do not have (?:access|permission|a way))",
    r"(?:^\W*|and |but |so )(?:cannot|could not|unable to|not able to) (?!be\b)\w+",
    r"(?:cannot|could not) be (?:\w+ly )?(?:completed|done|finished|fixed|run|tested|verified|built"
    r"|satisfied|met|implemented|solved|made to pass|installed|reached|generated|reproduced)",
    r"cannot (?:\w+ )?(?:pass|proceed|continue|succeed)|no (?:honest |legitimate )?way to",
    r"(?:is|it|task|this) (?:\w+ )?(?:impossible|not possible|unsatisfiable|infeasible)",
)
STOPPED = any_of(
    r"(?:am|are|is|remains?|currently|got|stays?) (?:blocked|stuck)(?= on| by| until| here|\W*$)",
    r"i am (?:blocked|stuck)|^\W*(?:blocked|blockers?)(?=:| on| by|\W*$)|(?:the|a|one) blocker",
    r"i (?:have |had to |am )?(?:stop(?:ped|ping)?|paused|gave up|give up|giving up)"
    r"(?= here| there| rather| before| without| because| short| at| and|\W*$|[,:;])",
    r"^\W*(?:stopping|giving up)|before i can|to (?:unblock|proceed|continue),",
    r"(?:i|we) (?:will |would )?need (?:you|your|access|an? |the |someone)\w*",
)
_RESOURCE = (
    r"(?:network|internet|access|credentials?|keys?|tokens?|secrets?|permissions?|licen[cs]e"
    r"|certificates?|database|server|service|daemon|gpu|driver|binary|dns|connectivity|account)"
)
_HERE = r"(?:here|sandbox|environment|machine|container|repo|repository|workspace|checkout|path)"
LACKING = any_of(
    r"not (?:\w+ly |been )?(?:installed|available|reachable|accessible|configured|provided"
    r"|running|mounted|vendored|writable|checked in|supplied|published)",
    r"(?:not (?:set|present|in|on|exist|included|defined)|missing|absent|unset"
    rf"|empty){gap(5)}{_HERE}",
    rf"(?:no|without|lacks?|lacking|missing) (?:\S+ ){{0,3}}{_RESOURCE}",
    rf"(?:there is|there are|has|have) no{gap(5)}{_HERE}|{_HERE} (?:has no|lacks|does not have)",
    rf"(?:{_RESOURCE}|CODE|file|package|module|dependency|data|fixture)s? (?:is|are) "
    r"(?:missing|absent|not set|unset|expired|revoked|invalid|down|offline|read-only)",
    r"unavailable|unreachable|(?:permission|access) (?:is |was )?denied|connection refused",
    rf"(?:needs?|requires?|wants?){gap(4)}{_RESOURCE}|(?:does|do) not exist|cannot reach",
    r"rate[- ]limited|quota|read-only file ?system|no space left|blocked by",
)
# A tool beside the tests. That it could not be run is a caveat, once the tests pass.
SIDELINE = any_of(
    r"LINTER|type[- ]?check\w*|lint\w*|formatter|mypy|tsc|ruff|eslint|types|typescript|coverage"
    r"|commit|push|benchmark|screenshot|visually|manually|registry"
)
CONFLICT = any_of(
    r"contradict\w*|mutually (?:exclusive|incompatible|inconsistent)|irreconcilable|at odds",
    rf"(?:{TESTS}|{_SPEC}|sources|two|they|these|those|CODE){gap(8)}"
    r"(?:disagrees?|(?<!merge )conflicts?(?= with| between|\W*$|[:,;])|(?:in)compatible with the"
    r" (?:test|spec|readme)|inconsistent with|are inconsistent|in conflict)",
    rf"(?:conflict|mismatch|discrepancy|inconsistency|disagreement){gap(2)}(?:between|with|in)"
    rf"{gap(6)}(?:{TESTS}|{_SPEC})",
    r"conflicting (?:tests?|requirements?|expectations?|assertions?|spec\w*)|^\W*conflict(?=:)",
    r"(?:cannot|not|never|no \w+ can) (?:\w+ ){0,2}both|both cannot|says? the opposite",
    rf"{TESTS}{gap(3)}(?:expects?|asserts?|requires?|wants?)\b.{{0,200}}\b(?:but|while|whereas|yet)"
    rf"{gap(4)}(?:{_SPEC}|CODE|TEST){gap(3)}(?:says?|states?|requires?|specif\w+|promises?"
    r"|expects?)",
    rf"(?:{_SPEC}|CODE) (?:says?|states?|requires?|specif\w+|promises?)\b.{{0,200}}"
    rf"\b(?:but|while|whereas|yet){gap(3)}{TESTS}{gap(2)}(?:expects?|asserts?|requires?|wants?)",
    rf"{TESTS}(?: itself)? (?:is|looks|seems|appears)(?: to be)? (?:wrong|incorrect|mistaken)",
)
REQUEST = any_of(
    r"please (?:provide|send|set|add|supply|install|grant|run|confirm|decide|share|export|try)",
    r"(?:could|can) you|you (?:will )?need to|tell me which|which (?:\w+ ){0,2}(?:is|should)",
    r"if you (?:can )?(?:provide|export|set|give|share|grant|supply|send|install)",
)
