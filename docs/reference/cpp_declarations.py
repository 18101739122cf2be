"""From Doxygen's XML to the public declarations of each header, spelt as the headers spell them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from doxygen_xml import comment_of
from page_parts import WIDTH, wrapped

INTERNAL = "detail::"
INDENT = "  "


@dataclass
class Declaration:
    name: str
    line: int
    code: list[str]
    comment: str
    kind: str


def _text(element: Element, tag: str) -> str:
    """Doxygen writes `Tensor< B > &` for `Tensor<B>&`, and `10 '000` for `10'000`."""
    text = " ".join("".join(piece for child in element.findall(tag) for piece in child.itertext()).split())
    if tag in ("initializer", "defval", "requiresclause"):
        return re.sub(r"(?<=\d) '(?=\d)", "'", text)
    text = re.sub(r" ?([&*]+)(?=$|[ ,>).])", r"\1", text)
    return text.replace("< ", "<").replace(" >", ">")


def _place(element: Element) -> tuple[str, int]:
    location = element.findall("location")[0].attrib
    return location["file"], int(location["line"])


def _name(compound: Element) -> str:
    return _text(compound, "compoundname").split("::")[-1]


def _parameter(parameter: Element) -> str:
    default = _text(parameter, "defval")
    declared = f"{_text(parameter, 'type')} {_text(parameter, 'declname')}{_text(parameter, 'array')}".strip()
    return f"{declared} = {default}" if default else declared


def _template(element: Element) -> list[str]:
    parameters = [_parameter(each) for each in element.findall("templateparamlist/param")]
    return [f"template <{', '.join(parameters)}>"] if parameters else []


def _requires(element: Element) -> list[str]:
    clause = _text(element, "requiresclause")
    return [f"{INDENT}requires {clause}"] if clause else []


def _specifiers(member: Element) -> str:
    return "".join(f"{word} " for word in ("static", "explicit", "constexpr") if member.get(word) == "yes")


def _function(member: Element) -> list[str]:
    result = re.sub(r"\b(constexpr|friend) ", "", _text(member, "type"))
    friend = "friend " if member.get("kind") == "friend" else ""
    start = f"{friend}{_specifiers(member)}{result} ".lstrip() if result else _specifiers(member)
    end = re.sub(r"=(default|delete)", r" = \1", _text(member, "argsstring").rpartition(")")[2])
    parameters = [_parameter(each) for each in member.findall("param")]
    lines = wrapped(start + _text(member, "name"), parameters, end, WIDTH - len(INDENT))
    lines = _template(member) + lines + _requires(member)
    return [*lines[:-1], lines[-1] + ";"]


def _variable(member: Element) -> list[str]:
    value = _text(member, "initializer")
    kind = _text(member, "type").removeprefix("constexpr ")
    name = _text(member, "name") + _text(member, "argsstring") + (f" {value}" if value.startswith("=") else value)
    return [*_template(member), f"{_specifiers(member)}{kind} {name};"]


def _body(start: str, members: list[Declaration], end: str = "};") -> list[str]:
    """A comment stands beside a value if it fits there, and otherwise above."""
    lines = []
    for member in members:
        beside = f"{member.code[0]}  // {member.comment}"
        is_value = member.kind in ("variable", "enumvalue") and len(member.code) == 1
        if member.comment and is_value and "\n" not in beside and len(INDENT + beside) <= WIDTH:
            lines.append(beside)
        elif member.comment:
            above = [f"// {line}".rstrip() for line in member.comment.splitlines()]
            lines += [*([""] if lines and lines[-1] else []), *above, *member.code, ""]
        else:
            lines += member.code
    inside = "\n".join((INDENT + line).rstrip() for line in lines).rstrip()
    return [f"{start} {{", *inside.splitlines(), end] if members else [f"{start} {{{end}"]


def _enum(member: Element) -> list[str]:
    start = f"enum {'class ' if member.get('strong') == 'yes' else ''}{_text(member, 'name')}"
    values = [(_text(each, "name"), comment_of(each)) for each in member.findall("enumvalue")]
    whole = f"{start} {{ {', '.join(name for name, _ in values)} }};"
    if len(whole) <= WIDTH and not any(comment for _, comment in values):
        return [whole]
    return _body(start, [Declaration(name, 0, [f"{name},"], comment, "enumvalue") for name, comment in values])


def _alias(member: Element) -> list[str]:
    return [*_template(member), f"using {_text(member, 'name')} = {_text(member, 'type')};"]


def _member(member: Element) -> Declaration:
    kind = member.attrib["kind"]
    spell = {"function": _function, "friend": _function, "variable": _variable, "enum": _enum, "typedef": _alias}[kind]
    return Declaration(_text(member, "name"), _place(member)[1], spell(member), comment_of(member), kind)


def _is_public(member: Element) -> bool:
    """What takes or gives an internal type, and has no comment, is for the library's own use."""
    types = [_text(member, "type"), *(_text(each, "type") for each in member.findall("param"))]
    is_alias = member.get("kind") == "typedef"
    is_internal = any(INTERNAL in each for each in types) and not comment_of(member) and not is_alias
    is_friend_class = member.get("kind") == "friend" and not _text(member, "argsstring")
    return member.get("prot") == "public" and not is_internal and not is_friend_class


def _joined(members: list[Declaration]) -> list[Declaration]:
    """Doxygen parts `int a, b;`, whose comment is about both."""
    joined: list[Declaration] = []
    for member in members:
        if joined and member.kind == joined[-1].kind == "variable" and member.line == joined[-1].line:
            rest = member.code[-1][member.code[-1].index(f" {member.name}") :]
            joined[-1].code[-1] = f"{joined[-1].code[-1].removesuffix(';')},{rest}"
            joined[-1].comment = joined[-1].comment or member.comment
        else:
            joined.append(member)
    return joined


def _class(compound: Element, by_id: Mapping[str, Element]) -> Declaration:
    kind = compound.attrib["kind"]
    members = [_member(each) for each in compound.iter("memberdef") if _is_public(each)]
    inner = [by_id[each.attrib["refid"]] for each in compound.findall("innerclass") if each.get("prot") == "public"]
    members += [_class(each, by_id) for each in inner]
    bases = [_text(each, ".") for each in compound.findall("basecompoundref") if each.get("prot") == "public"]
    bases = [base.removeprefix("deept::") for base in bases if INTERNAL not in base]
    bases = [f"public {base}" if kind == "class" else base for base in bases]
    start = f"{kind} {_name(compound)}" + (f" : {', '.join(bases)}" if bases else "")
    lines = _body(start, _joined(sorted(members, key=lambda member: member.line)))
    if kind == "class" and members:
        lines.insert(1, " public:")
    lines = _template(compound) + _requires(compound) + lines
    return Declaration(_name(compound), _place(compound)[1], lines, comment_of(compound), kind)


def _concept(compound: Element, sources: Mapping[str, str]) -> Declaration:
    """Doxygen drops the comments within one but keeps its lines, so as many are copied from the header."""
    header, line = _place(compound)
    length = "".join(compound.findall("initializer")[0].itertext()).strip().count("\n")
    lines = sources[header].splitlines()[line - 1 : line - 1 + length]
    return Declaration(_name(compound), line, _template(compound) + lines, comment_of(compound), "concept")


def declarations_in(compounds: Iterable[Element], sources: Mapping[str, str]) -> dict[str, list[Declaration]]:
    """By the header's path, and in its order."""
    by_id = {compound.attrib["id"]: compound for compound in compounds}
    found: dict[str, list[Declaration]] = defaultdict(list)
    classes = set()  # one in an inline namespace is listed twice
    for compound in by_id.values():
        if compound.get("kind") == "concept":
            found[_place(compound)[0]].append(_concept(compound, sources))
        elif compound.get("kind") == "namespace":
            for member in filter(_is_public, compound.iter("memberdef")):
                found[_place(member)[0]].append(_member(member))
            classes |= {inner.attrib["refid"] for inner in compound.findall("innerclass")}
    for each in sorted(classes):
        found[_place(by_id[each])[0]].append(_class(by_id[each], by_id))
    return {header: sorted(found[header], key=lambda declaration: declaration.line) for header in sources}
