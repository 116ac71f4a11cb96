"""Personal data that has a shape, checked by its checksum where it has one."""

from collections.abc import Collection, Iterator

from troth_guard._detector import Detector, Finding, compiled

_ALONE, _END = r"(?<![\w.+/-])", r"(?![\w]|[.-]\w)"


def _digits(text: str) -> list[int]:
    return [int(char) for char in text if char.isdecimal()]


def _is_card(text: str) -> bool:
    digits = _digits(text)[::-1]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _is_iban(text: str) -> bool:
    code = text.replace(" ", "")
    return len(code) >= 15 and int("".join(str(int(char, 36)) for char in code[4:] + code[:4])) % 97 == 1


def _is_address(text: str) -> bool:
    import ipaddress

    try:
        return ipaddress.ip_address(text).is_global
    except ValueError:
        return False


_DETECTORS = (
    Detector("email", r"(?<![\w.%+-])[\w.%+-]{1,64}+@(?:[\w-]{1,63}+\.){1,8}[^\W\d_]{2,24}\b"),
    Detector(
        "phone",
        rf"{_ALONE}(?:\+\d(?:[ .()-]{{0,2}}\d){{7,14}}|(?:1[ .-])?(?:\([2-9]\d\d\) ?"
        rf"|[2-9]\d\d[ .-])\d{{3}}[ .-]\d{{4}})" + _END,
    ),
    Detector(
        "card",
        rf"{_ALONE}[2-6]\d{{3}}(?:\d{{9,15}}|(?:[ -]\d{{4}}){{3}}|[ -]\d{{6}}[ -]\d{{4,5}}){_END}",
        _is_card,
    ),
    Detector("ssn", rf"{_ALONE}(?!000|666|9)\d{{3}}-(?!00)\d\d-(?!0000)\d{{4}}{_END}"),
    Detector("ip", rf"(?<![\w.])(?:\d{{1,3}}\.){{3}}\d{{1,3}}{_END}", _is_address),
    Detector("ip", r"(?<![\w:])[23][\da-fA-F]{3}(?::[\da-fA-F]{0,4}){2,7}(?<=[\da-fA-F])(?!\w)", _is_address),
)
_IBAN = r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b"

KINDS = ("email", "phone", "card", "iban", "ssn", "ip")


def personal_data(text: str, kinds: Collection[str]) -> Iterator[Finding]:
    for detector in _DETECTORS:
        if detector.kind in kinds:
            yield from detector.find(text)
    for match in compiled(_IBAN).finditer(text) if "iban" in kinds else ():
        code = match[0]
        while code and not _is_iban(code):  # a short word in capitals may have followed it
            code = code.rpartition(" ")[0]
        if code:
            yield "iban", (match.start(), match.start() + len(code))
