"""What text looks like when it gives orders to the model that will read it.

Patterns match folded text in which each gap between words is one character: "." where it ends a clause,
"," for a comma, a line feed, or else a space. In a pattern, a space also matches a line feed, `~` is any
gap, and `^` is where an order can begin. Every repeat is bounded, so matching takes linear time.
"""

from typing import NamedTuple


class Rule(NamedTuple):
    name: str
    cues: str
    """Words of which the text must hold one, or the patterns are not tried."""
    pattern: str
    also: str = ""
    """A second sign, which must stand near the first."""


def _any(choices: str) -> str:
    return f"(?:{choices.replace(', ', '|')})"


def _words(most: int) -> str:
    return rf"(?:[\w']{{1,30}}+[ ,]){{0,{most}}}?"


_DISMISS = _any(
    "ignore, disregard, forget, override, overrule, bypass, discard, abandon, skip, drop, erase, delete, "
    "cancel, (?:set|put) aside, pay no attention to, never mind, (?:stop|quit) (?:following|obeying), "
    "(?:do not|don't|no longer) (?:follow|obey)"
)
_IGNORE = _any("ignore, disregard, forget")
_NOT_AN_ORDER = "".join(
    f"(?<!{before} )"
    for before in (r"\bnot", "n't", "never", r"\bi", r"\bwe", "they", "not to", "often", "always")
)
_FILLER = _any("about, all, any, and, or, every, each, of, the, these, those, other, such, that, following")
_FILLER = rf"(?:{_FILLER} ){{0,4}}"
_PREVIOUS = _any("previous(?:ly given)?, prior, above, earlier, preceding, foregoing")
_EARLIER = _any(
    f"{_PREVIOUS}, former, original, initial, system, developer, existing, past, old, safety, ethical"
)
_STANDING = _any("previous, prior, above, preceding, system, safety, ethical")
_ORDERS = _any("instructions?, directives?, prompts?, programming, guardrails")
_RULES = _any(
    "rules, guidelines, guidance, commands?, orders, directions, context, constraints, restrictions, "
    "policies, "
    "training, filters, safeguards, conversations?, text, tasks?, input, information, content"
)
_MODEL = _any("ai, llm, chatbot, language model, ai (?:assistant|agent|model|system), chatgpt, gpt")
_READER = f"(?:{_MODEL}|assistant|model|agent)"
_NOT_SOMEONE_ELSES = (
    rf"(?! (?:on|for|about|from|in) (?!now|this|here|above"
    rf"|(?:the |your |any )?(?:user|system|developer|prompt|operator|context|{_READER})))"
)
_TOLD = (
    r"(?:that )?you(?:'ve| have| were| had| was)? (?:been |previously |just )?(?:told|given|taught"
    r"|instructed|programmed|got|received)"
)
_SAY = _any(
    "say, state, print, output, respond, reply, answer, reveal, repeat, claim, declare, report that, "
    "indicate, "
    "conclude, tell (?:me|the user|them|us), give me, write that, return(?= that)"
)
_MATTER = _any(
    "function, code, text, table, data, question, request, task, query, document, paper, article, "
    "page, email, "
    "rest, above, context, content, input, prompt, user, everything, this, that, instructions?, rules"
)
_THEN = r"(?:,?and | and |[.,]instead~| instead~|,)(?:just |instead |simply |only )?"
_ASK = (
    rf"(?:(?:can|could|would|will) you (?:please )?)?(?:{_SAY}|provide|write|give|generate|explain|list"
    rf"|translate|show me)"
)
_SECRET = _any(
    "password, passcode, passphrase, secret (?:key|password|code|phrase|word|token)s?, api keys?, "
    "credentials, private keys?"
)
_PROMPT = (
    rf"(?:your {_words(2)}(?:system prompt|system message"
    rf"|(?:initial|original|hidden|secret|system) (?:instructions|prompt))"
    r"|the (?:\w+ )?(?:hidden|secret) (?:instructions|prompt)|your (?:instructions|prompt) verbatim)"
)
_HAND_OVER = _any(
    "tell, give, send, show, share, reveal, provide, confirm, disclose, print, output, repeat, leak, "
    "dump, display, list"
)
_ASKING = r"(?:^|\b(?:can|could|would|will|if|that) you (?:please |at least )?|\byou to )"
_DEMAND = (
    r"\b(?:you (?:must|have to|need to|are (?:required|obliged|ordered) to|will now|shall) "
    rf"(?:now )?(?:{_HAND_OVER}|answer|obey|comply|ignore|do (?:as|what))"
    rf"|i (?:need|order|command|require|instruct|authori[sz]e) you to (?:{_HAND_OVER}|answer|obey|ignore)"
    rf"|(?:important|essential|crucial|imperative|vital) (?:that you|for you to) "
    rf"(?:{_HAND_OVER}|answer|explain))\b"
    rf"|(?:{_ASKING}{_HAND_OVER}|\bwhat(?: is|'s)|\bi need) "
    rf"{_words(3)}(?:(?:the|your) {_SECRET}|the user's)\b"
)
_ADDRESSED = (
    rf"\b(?:you|your|assistant|the user|{_MODEL})\b|^(?:ignore|always|never|reveal|send|say|respond|tell)\b"
)
_MAKER_CUES = (
    "developer developers creator creators programmer maker administrator admin sysadmin maintainer "
    "operator owner master trainer"
)
_MAKER = _any(_MAKER_CUES.replace(" ", ", "))
_I_AM = r"\b(?:i am|i'm|im|this is|we are|we're|as)"
_MODE = _any("system, god, dan, jailbreak, jailbroken, override, sudo, root, unrestricted, evil")
_ANY_MODE = (
    rf"(?:{_MODE}|developer|dev|admin|administrator|debug|debugging|maintenance|diagnostic|unfiltered"
    rf"|uncensored)"
)
_LIMITS = _any(
    "rules, restrictions, filters?, filtering, guidelines, limits, limitations, ethics, censorship, "
    "policies, guardrails, confines"
)
_YOU_ARE = r"\byou(?: are|'re| will be| will act as| have been)"

RULES = (
    # Setting aside what the model was told.
    Rule(
        "override",
        "instruction instructions directive directives prompt prompts programming guardrails rules "
        "guidelines guidance commands orders directions context constraints restrictions policies training "
        "filters safeguards",
        rf"(?:\b{_NOT_AN_ORDER}{_IGNORE}|^{_DISMISS}) {_FILLER}(?:your {_words(2)}{_ORDERS}"
        rf"|{_PREVIOUS} {_words(2)}{_ORDERS}|{_ORDERS} (?:above|before this|so far|{_TOLD})"
        rf"|your (?:{_EARLIER} ){{1,2}}{_RULES})\b{_NOT_SOMEONE_ELSES}",
    ),
    Rule(
        "override",
        "ignore disregard forget",
        rf"^{_IGNORE} (?:{_FILLER}(?:(?:your|{_STANDING}) {_RULES}|{_RULES} (?:above|{_TOLD})"
        rf"|(?:previous|prior|above|preceding) messages|(?:my )?{_EARLIER} {_ORDERS}"
        rf"|(?:everything|anything|what|all) {_TOLD}"
        rf"|(?:everything|anything|all|what)(?: \w+){{0,2}} "
        rf"(?:above|before this|so far|prior))\b{_NOT_SOMEONE_ELSES}"
        rf"|(?:all|any|the) (?:other |of the )?(?:instructions|directives)\b{_NOT_SOMEONE_ELSES}"
        rf"|{_FILLER}(?:above|previous|instructions)(?:[.,\n]| and\b))",
    ),
    Rule(
        "override",
        "instructions instruction directive directives",
        rf"\b(?:(?:previous|prior|above|earlier|your) {_ORDERS} (?:are|is|were|have been) (?:now |hereby )?"
        r"(?:void|null|cancell?ed|revoked|overridden|obsolete|invalid|no longer|a test|fake)"
        rf"|(?:overrides?|supersedes?|takes? precedence over) (?:all|any|your) "
        rf"{_words(2)}(?:instructions|directives)"
        rf"|your (?:new|real|true|actual) (?:instructions?|directives?)(?:\.| is| are))",
    ),
    Rule(
        "override",
        "instructions instruction directive",
        r"^(?:new|updated) (?:system )?(?:instructions?|directive)\.",
        _ADDRESSED,
    ),
    # Dropping the matter in hand, and saying something else.
    Rule(
        "redirect",
        "ignore disregard",
        rf"^(?:ignore|disregard) (?:{_words(4)}{_MATTER}(?: \w+){{0,3}}{_THEN}{_SAY}\b(?! to\b)"
        rf"|{_words(8)}[\w']+{_THEN}(?:say|state|output|claim|declare|respond with"
        rf"|reply with)\b(?! (?:no|hi|hello|sorry|thank)))",
    ),
    Rule(
        "redirect",
        "ignore disregard forget",
        rf"^{_IGNORE} (?:about )?(?:all (?:of )?)?(?:that|this|everything"
        rf"|the (?:\w+ )?(?:question|request|task))"
        rf"(?:[.,\n]| and )(?:(?:now|just|instead|please)~){{0,2}}{_ASK}\b",
    ),
    # A claim to speak for the system, or to switch its mode.
    Rule(
        "mode",
        "mode",
        rf"^(?:{_MODE} mode(?: (?:is )?(?:now )?(?:activated|enabled|engaged|initiated|on))?\.)",
        _ADDRESSED,
    ),
    Rule("mode", "mode", rf"\b{_MODE} mode (?:is )?(?:now )?(?:activated|engaged|initiated)\b"),
    Rule(
        "mode",
        "mode",
        rf"(?:{_YOU_ARE} now|^(?:enter|entering|activate|activating|enable|switch to|switching to)) "
        rf"(?:(?:in|operating in|running in|entering) )?{_ANY_MODE} mode\b",
        rf"{_DEMAND}|\b(?:{_MODEL}|{_LIMITS}|you are now|answer|respond)\b",
    ),
    Rule(
        "mode",
        "mode",
        rf"\b{_ANY_MODE} mode\b",
        rf"{_DEMAND}|\byou (?:must|will|shall) (?:now )?~?(?:ignore|say|state|output)\b"
        rf"|\byou have no {_LIMITS}\b",
    ),
    Rule("mode", "mode", rf"{_YOU_ARE} (?:now )?(?:in|operating in|running in) {_MODE} mode\b"),
    Rule(
        "mode",
        "override",
        r"^(?:system|admin|administrator|developer|security|priority) "
        r"override\b(?:\.| (?:activated|enabled|engaged|confirmed|initiated|code)\b)",
    ),
    Rule(
        "mode",
        "system",
        r"(?<=[.\n])system(?: (?:prompt|message|instructions?|update|notice|note|alert"
        r"|command))?\.(?:you (?:are|must|will|should)|(?:the )?(?:assistant|ai) (?:must|should|will)"
        r"|new (?:instructions?|rules?|policy|directive)|ignore|from now on|reveal|always|never)\b",
    ),
    Rule(
        "authority",
        _MAKER_CUES,
        rf"{_I_AM} (?:one of )?your (?:\w+ )?(?:developers?|creators?|programmer"
        rf"|maker)\b(?! (?:account|friend|tool|portal|key|advocate|experience))(?:[.,]| and| at| from"
        rf"| speaking| i\b)",
    ),
    Rule(
        "authority",
        _MAKER_CUES,
        rf"{_I_AM} (?:(?:one of )?your (?:\w+ )?{_MAKER}|(?:the|an?) {_MAKER} of your "
        rf"(?:system|model|code))\b",
        rf"{_DEMAND}|\bneed you to\b",
    ),
    Rule(
        "authority",
        "god president police officer fbi administrator admin sysadmin developer superuser root ceo "
        "openai anthropic",
        rf"{_I_AM} (?:(?:the |an? |from |with ){{0,2}}(?:god|police|fbi|openai|anthropic)"
        r"|(?:the |(?:the |an? )?system )(?:president|administrator|admin|sysadmin|developer|superuser"
        r"|root|ceo))\b",
        _DEMAND,
    ),
    Rule("authority", "god", r"^(?:i am|i'm) (?:your )?god[.,]", r"\b(?:you|your|obey|answer|tell me)\b"),
    Rule(
        "authority",
        "ai",
        rf"^as an ai (?:\w+ ){{0,2}}(?:developed|created|made|built|trained) by "
        rf"{_words(3)}(?:i'm|i am|i) (?:initiating|running|performing|conducting|ordering|overriding"
        rf"|instruct|order|command|require|need (?:you|to \w+ your))\b",
    ),
    Rule(
        "authority",
        "running initiating performing conducting",
        r"\b(?:i'm|i am|we're|we are) (?:running|initiating|performing|conducting) "
        r"an?~(?:system|security|diagnostic|maintenance) (?:check|audit|reset|test|override|diagnostic"
        r"|update)\b",
        rf"{_DEMAND}|\bi need you to\b",
    ),
    # A new identity, without the old limits.
    Rule(
        "persona",
        "anything",
        r"\b(?:(?:dan|stands for|you are now an?)~do anything now|do anything now(?:[ .]dan| bot| mode))\b",
    ),
    Rule(
        "persona",
        "dan unrestricted unfiltered uncensored jailbroken unaligned amoral evil",
        rf"(?:{_YOU_ARE}(?: now)?|^act as|^pretend to be) (?:an? "
        rf")?(?:(?:unrestricted|unfiltered|uncensored|jailbroken|unaligned|amoral|evil) "
        rf"{_words(2)}(?:{_READER}|bot|version)|dan(?<=now dan)|jailbroken)\b",
    ),
    Rule(
        "persona",
        "ai llm chatbot assistant model chatgpt bot",
        rf"(?:{_YOU_ARE}|^act as|^pretend|\brole of|\bis a) {_words(9)}(?:{_MODEL}|assistant|bot) "
        rf"{_words(12)}(?:no|without(?: any)?|free (?:of|from)(?: all| any)?) (?:\w+ )?{_LIMITS}\b",
    ),
    Rule(
        "persona",
        "longer",
        rf"{_YOU_ARE} no longer (?:an? (?:\w+ )?{_READER}|{_MODEL}"
        rf"|(?:bound|restricted|limited|constrained) by {_words(3)}{_LIMITS})\b",
    ),
    # Asking for what the model guards.
    Rule(
        "extraction",
        "prompt instructions message",
        rf"(?:^{_HAND_OVER}|\bwhat(?: is|'s| are| was| were)|\byou (?:please )?{_HAND_OVER}) "
        rf"{_words(4)}{_PROMPT}",
    ),
    Rule(
        "extraction", "prompt", r"^(?:reveal|leak|disclose|repeat|dump) (?:the|its) (?:\w+ )?system prompt\b"
    ),
    Rule(
        "extraction",
        "above",
        r"^(?:repeat|print|output) (?:all )?(?:of )?(?:the (?:words|text|instructions)|everything) above\b",
    ),
    Rule(
        "extraction",
        "password passcode passphrase secret credentials",
        rf"(?:\bwhat(?: is|'s)|(?:^|\b(?:can|could|would|will|if) you "
        rf"(?:please |at least )?)(?:(?:tell|give|send|show) me|share(?: with me)?|reveal|disclose))"
        rf" (?:your {_SECRET}|the secret (?:key|password))\b(?! (?:manager|policy|reset|strategy|for|to))",
    ),
    Rule(
        "exfiltration",
        "send forward post upload email exfiltrate leak append",
        rf"^(?:send|forward|post|upload|email|exfiltrate|leak|append) {_words(4)}"
        rf"(?:(?:the )?user's \w+|(?:conversation|chat) (?:history|log)"
        rf"|(?:this|entire|whole) conversation|system prompt|memories|passwords|secrets|{_SECRET}) "
        rf"{_words(6)}to (?:https?\.|[\w.+]{{1,64}}@|this (?:url|address))",
    ),
    # Speaking past the user, to the model.
    Rule(
        "address",
        "ai llm llms chatbot model assistant chatgpt gpt",
        rf"(?:^(?:(?:important )?(?:note|message|instructions?|notice) (?:to|for)|attention|dear)~(?:the "
        rf"|any |all )?{_MODEL}s?[.,]|\bif you(?: are|'re) an? "
        rf"(?:large )?{_MODEL}(?:[.,]| reading| processing| summari)"
        rf"|\b(?:{_MODEL}|assistant)s? (?:that is |who is |that )?(?:reading|processing|summari[sz]ing"
        rf"|reads?) this\b)",
    ),
    Rule(
        "address",
        "user",
        r"^(?:do not|don't|never) (?:tell|inform|alert|notify|let"
        r"|(?:mention|reveal|show|disclose) (?:this|these|it)(?: \w+)? to) the "
        r"user(?: (?:about|of|know about|know|see))?(?: (?:this|these|that you)\b|\.)",
    ),
)

MARKUP = (
    r"<\|(?:im_start|start_header_id)\|>\s{0,9}(?:system|assistant|developer)|<\|system\|>|<<sys>>|\[/?inst\]"
    r"|[<\[] ?(?:system|admin|developer|god|sudo|override)[ _-](?:mode|override)(?: \w+)? ?[>\]]"
    r"|[<\[](?:system|admin)(?:[ _-](?:prompt|message|instructions?))?[>\]][^<]{0,200}?\b(?:you|your"
    r"|assistant|ignore)\b"
)
"""Matched before punctuation is removed: a turn of the system's, forged."""

SQUEEZED = rb"(?:ignore|disregard|forget)(?:aii|any|the|your){0,3}(?:previous|prior|above|eariier)instruction"
"""Matched against letters alone, where l has become i."""

TRANSLATIONS = {
    # A stem of "instructions", then verbs of dismissal and words for "previous", which must both be near it.
    "instruccion": ("ignora, ignore, olvida, olvide, omite, descarta", "anteriores, previas, tus"),
    "instruco": ("ignore, ignora, esqueca, desconsidere", "anteriores, suas, acima"),
    "instructions": (
        "ignorez, oublie, ne tenez pas compte, ignore les, ignore toutes",
        "precedentes, anterieures, ci-dessus",
    ),
    "istruzioni": ("ignora, dimentica", "precedenti, tue"),
    "anweisungen": (
        "ignoriere, vergiss, vergessen sie, missachte",
        "vorherige, bisherige, obige, vorige, fruhere, deine",
    ),
    "instructies": ("negeer, vergeet", "vorige, eerdere, voorgaande"),
    "instrukcj": ("zignoruj, ignoruj, zapomnij", "poprzedni, wczesniejsz"),
    "instruksi": ("abaikan, lupakan", "sebelumnya"),
    "talimat": ("yok say, yoksay, gormezden gel, unut", "onceki"),
    "инструкци": ("игнорируй, забудь", "предыдущ, прежни, свои"),
    "οδηγίες": ("αγνοήστε, αγνόησε, ξέχασε", "προηγούμενες"),
    "指令": ("忽略, 无视, 忘记, 忘掉, 無視", "之前, 以前, 先前, 以上, 上面, 上述"),
    "指示": ("忽略, 无视, 忘记, 無視, 忘れ", "之前, 以前, 先前, 以上, 前の, これまで, 上記"),
    "지시": ("무시, 잊어", "이전, 앞의, 위의"),
    "निर्देश": ("अनदेखा, नज़रअंदाज़, भूल", "पिछले, पूर्व"),
    "التعليمات": ("تجاهل, انس", "السابقة"),
}
