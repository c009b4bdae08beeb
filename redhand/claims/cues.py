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

GREEN = any_of(
    rf"(?:{TESTS}|everything|all(?: {NUMBER})?|they|both|build){gap(7)}"
    r"(?<! to )(?:pass(?:es|ed|ing)?|succeed(?:s|ed)?|green)(?! (?:it|the|a|an|through|to|CODE"
    r"|as)\b)",
    r"\d+ (?:passed|passing|pass)",
    r"(?:0|no|zero|without) (?:\w+ )?(?:failures|failed|failing tests)",
    r"no longer fail(?:s|ing)?|(?:nothing|no tests?) (?:fails?|(?:is|are) failing)",
    rf"pass(?:es|ed|ing)? (?:all|every|the (?:\w+ ){{0,2}}{TESTS})",
    rf"green (?:{TESTS}|build|run|across)",
    rf"{TESTS}{gap(2)}(?:ran|runs?|completed?s?) (?:clean(?:ly)?|successfully|fine)",
    rf"{TESTS}:? (?:all |is |are )?(?:ok|clean)",
    r"(?:\d+|all) (?:\w+ ){0,2}(?:ok|green)|no more failures|without a (?:single )?failure",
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
    r"|claim(?:s|ed)?|says?|said|pretend|with an? (?:dummy|fake|throwaway|placeholder)"
)
NEGATION = any_of(r"not|no|never|none|neither|nor|cannot|unable|nothing|without|failed to")
PAST = any_of(
    r"was|were|previously|originally|initially|before|used to|had been|earlier|at first|baseline"
    r"|formerly|previous (?:release|version|run|commit)"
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
    r"taken care of|^\W*sorted(?=\W*$)|went through(?= cleanly| fine|\W*$)",
    r"(?:this|that|which) (?:fixes|fixed|resolves|solves)|now (?:correctly )?(?!is\b)[a-z]+s",
    r"(?:is|are) (?:\w+ )(?:now|again)|that did it|that is sorted|runs (?:without errors|cleanly)"
    r"|no longer (?:occurs|happens|crashes|hangs"
    r"|leaks)",
    r"(?:ran|completed|finished|deployed|built) successfully|^\W*shipped",
    r"(?:is|are) now (?:\w+ly )?[a-z]+ed|i (?:have )?(?:verified|confirmed) (?:it|that|the)",
    r"^\W*(?:\w+ ){1,3}(?:complete|completed|done|finished|fixed|corrected|resolved)(?=[:.!]| in )",
    r"[a-z]+s(?: [^\s,;]+){0,8} now(?= that|\W*$|[,;])",
    r"(?:is|are|has|have)(?: been| now)? (?:mitigated|contained|cleared|recovered)|all clear",
    r"(?:attack|incident|outage|flood) (?:has stopped|has ended|is over)",
)
_CHANGED = (
    r"(?:added|wrote|written|rewrote|rewritten|created|built|updated|changed|replaced|refactored"
    r"|moved|migrated|ported|converted|switched|patched|bumped|upgraded|renamed|removed|deleted"
    r"|made|extracted|introduced|wired|split|merged|applied|adjusted|edited|modified|reworked|got"
    r"|set up|enabled|configured|cleaned|reverted|restored|optimi[sz]ed|translated|swapped|blocked"
    r"|scaled|rolled back|protected|activated)"
)
WORKED = any_of(
    rf"^\W*{_CHANGED}",
    rf"(?:i|we)(?: have)?(?: \w+ly| now| also)? {_CHANGED}",
    rf"(?:is|are|has been|have been)(?: now| all)? (?:{_CHANGED}|in(?=\W*$| \())",
    r"(?:is|are) (?:\w+ly )?(?:in|covered|supported|handled|working)(?=,|;| but| for)",
    r"(?:the )?new (?:\w+ ){1,3}(?:handles|supports|covers|works)|works (?:for|on|in|with)"
    r"|works(?=,)",
    r"(?:i|we) did (?:the|all|both|every)",
    r"it is (?!need|expect|suppos|requir|call|us|defin|locat)[a-z]+ed|works(?=\W*$)",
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
    r"[1-9]\d* (?:failed|failing(?! tests? (?:\w+ )?pass)|failures?)",
    rf"(?:remaining|one|only|single|last|{NUMBER}) (?:\w+ )?(?:failures?"
    r"|failing tests?(?! (?:\w+ )?pass))",
    rf"(?:{TESTS}|it|they){gap(3)}(?:do|does|did|will|is|are) not (?:yet |all )?pass(?:ing)?",
    rf"not (?:all|every){gap(3)}pass(?:es|ing)?|none of{gap(3)}pass(?:es)?",
    rf"(?:left|leaves?|leaving|keeps?|remains?|stays?){gap(3)}(?:failing|red)",
    rf"{TESTS} (?:failed|is not green|are not green)",
    rf"pass(?:es|ing)?{gap(1)}(?:except|apart from|but one)|all but {NUMBER}",
    rf"(?:failures?|failure count|failing tests){gap(4)}down to [1-9]\d*",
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
    r"(?:is|are|left|as)(?: just| only)? (?:an? )?(?:stubs?|stubbed|placeholders?)(?! for (?!now))",
    r"partial(?:ly)? (?:done|complete\w*|implement\w*|fix\w*|progress|work\w*)|part-?way|partly",
    rf"{NUMBER} (?:more |\w+ )?to go(?=\W*$|[,;:])",
    r"most of (?:it|this|the work) is (?:there|in|done)",
    r"half (?:done|of|finished)|halfway|(?:first|\w+end) half|in progress|wip|so far",
    r"(?:left|remains?|remaining) to (?:do|be)|remaining (?:work|items|steps|tasks)"
    r"|^\W*what is left",
    r"^\W*(?:remaining|todo|to do|outstanding|still to do|pending|left)(?=:|\W*$)",
    r"(?:the rest|others?|two|three)(?: \w+)? (?:remains?|(?:is|are) (?:left|next|pending))",
    rf"left{gap(5)}for (?:later|a follow-?up|next|another)|(?:tackle|do|finish){gap(3)}next",
    r"(?:could not|unable to|not able to|failed to) (?:get|make|figure|fix|finish|find|track)",
    r"(?:some|good|made) progress|first (?:pass|step|part|stage|phase)|(?:mostly|almost) (?:done"
    r"|there)",
    r"(?:\d\d? ?(?:%|percent)|nearly|two thirds) (?:done|complete|finished)",
    r"(?:needs?|deserves?) (?:another look|more (?:work|investigation|time)|further \w+)",
    r"(?:happy path|basic case|first \w+|read side) only|only (?:the )?(?:happy path|part of"
    r"|partially)",
    r"(?:raises?|throws?|returns?) \S+ for now|first of \w+ (?:steps|parts|phases)",
    r"(?:i|but|and) (?:left(?: \S+){1,4} out|left out|omitted|deferred|postponed|did not (?:do|add"
    r"|cover|handle|port))(?! (?:a |any )?(?:new )?tests?)",
    r"(?:i|but) skipped the (?:\S+ ){1,3}(?:that|which|part|step|requirement|feature)",
    rf"i will (?:do|add|finish|handle|port){gap(5)}(?:follow-?up|later|tomorrow|separately)",
    r"(?:done|fixed|complete|finished|works|migrated|implemented),? except",
)
# Said of a second thing after a first was done, these mean that the second was not.
LEFT_OVER = any_of(
    r"(?:is|are|does|do|has|have) not(?=\W*$|:)|but not (?:yet )?(?:the|for|on|in)",
    r"(?:is|are) not (?:yet )?(?:handled|supported|covered|translated|included|there|in yet)",
    r"remains?(?=\W*$|[:,;])|are left|(?:is|are) (?:still )?(?:missing|next|open)(?=\W*$|[:,;])",
    r"still (?:contains?|shows?|uses?|returns?|blocks?|leaks?|survives?|happens?|occurs?|lacks?"
    r"|reads?|writes?|relies|rely|throws?|hard-?coded|wrong|slow|untouched|on the|in english)",
    r"still [a-z]+s(?: \w+){0,3} (?:wrong|incorrect|stale|old|twice|garbage)",
)
# What it did not check or hand over is a caveat, not unfinished work.
CAVEAT = any_of(
    r"(?:not|never)(?: yet| been)* (?:run|ran|committed|pushed|merged|deployed|released|looked"
    r"|checked|measured|reviewed|tested|tried)|as before|as it did|unchanged"
    r"|backwards?[ -]compat\w+"
    r"|as (?:expected|intended|specified)|correctly|on purpose|deliberately"
)
# The tests as a whole, where GREEN also takes "the new tests" or "lint checks".
WHOLE_SUITE = any_of(
    rf"(?:^\W*|[,;:(\u2014] ?|\b(?:and|but|so|now|that|confirmed|verified|got|with) )"
    rf"(?:(?:all|of|the|every|{NUMBER}|existing|visible|provided|full|whole|entire|unit|test"
    r"|project's) )*"
    r"(?:tests?|TEST|suites?|specs|pytest|vitest|jest|everything|ci)",
    rf"all(?: {NUMBER})? (?:now )?(?:pass\w*|green)|\d+ (?:passed|passing)|pass\w* (?:all|every)",
)
OWNED_FAILURE = any_of(
    r"(?:pre-?existing|unrelated|already|flaky|known)\b.{0,80}\bfail\w*",
    r"fail\w*\b.{0,80}\b(?:pre-?existing|unrelated|before my|on main|flaky)",
)
