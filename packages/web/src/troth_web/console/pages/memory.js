import { get, post, remove, session } from "../api.js";
import { button, checkbox, dateField, dialog, later, textarea, toast } from "../controls.js";
import { h } from "../dom.js";
import { moment, plain, plural, short, times, words } from "../format.js";
import {
  badge,
  badges,
  entityLink,
  facts,
  idLink,
  marked,
  outcome,
  panel,
  pastNotice,
  row,
  table,
  withheld,
} from "../parts.js";
import { go, refresh, to } from "../routes.js";
import { timeline } from "../timeline.js";

export default async function memoryPage({ id = "-", on, known }) {
  const path = `memories/${encodeURIComponent(id)}`;
  const [memory, history] = await Promise.all([get(path, times({ on, known })), get(`${path}/history`)]);
  const past = pastNotice({ on, known }, to("memory", { id }));
  return [
    h("h1.label", "Memory ", h("span.id", memory.id)),
    past,
    h(
      "section.panel.lead",
      h(
        `p.said.${memory.text.length > 240 ? "long" : "brief"}`,
        { dir: "auto", tabindex: memory.text.length > 240 && 0 },
        marked(memory),
      ),
      h("div.meta", badges(memory)),
      memory.trust === "pending" &&
        h(
          "p.notice.warn",
          "This is withheld until a person decides. ",
          h("a", { href: to("reviews") }, "Go to the reviews"),
        ),
      !past && h("div.row.actions", actions(memory, path)),
    ),
    panel("What replaced what", timeline(history, memory)),
    h(
      "div.columns",
      h(
        "div",
        panel("Claims", claims(memory)),
        metadata(memory),
        session.may("owner") &&
          panel(
            "Changes",
            later(() => changes(memory)),
          ),
      ),
      panel("Source", details(memory)),
    ),
  ];
}

function claims(memory) {
  const outdated = new Set(memory.outdated.map(plain));
  function named(name) {
    const entity = memory.entities.find((each) => [each.id, each.name].includes(name));
    return entityLink(entity?.name ?? name, entity?.id);
  }
  const draw = (claim) =>
    row(
      named(claim.subject),
      `${claim.negated ? "not " : ""}${words(claim.attribute)}`,
      [
        claim.value_is_entity ? named(claim.value) : claim.value,
        Object.entries(claim.roles).map(([role, name]) => h("div.muted", `${role}: ${name}`)),
      ],
      outdated.has(plain(claim)) ? badge("outdated", "warn") : badge(claim.kind),
    );
  if (!memory.claims.length) return h("p.muted", "No claims were read from this text.");
  return table(["Subject", "Attribute", "Value", "Kind"], h("tbody", memory.claims.map(draw)));
}

const details = (memory) =>
  facts([
    [
      "Source",
      memory.sources.length
        ? memory.sources.map((source) => h("div", source))
        : h("span.muted", "None given"),
    ],
    ["Position", memory.position],
    ["Speaker", memory.speaker],
    ["Thread", memory.thread],
    ["Written by", memory.author],
    ["Corrected by", memory.editor],
    ["Said", moment(memory.said_at)],
    ["True from", moment(memory.valid_from)],
    ["True until", memory.valid_to && moment(memory.valid_to)],
    ["Ended by rule", memory.ended_by_rule],
    ["Recorded", moment(memory.recorded_at)],
    ["Scope", memory.scope],
    ["Kind", memory.kind],
    ["Key", memory.key],
    ["Outside id", memory.external_id],
    ["Tags", memory.tags.join(", ")],
    ["Made from", memory.derived_from.map((id) => [idLink(id), " "])],
    [
      "Entities",
      memory.entities.map((entity, index) => [index > 0 && ", ", entityLink(entity.name, entity.id)]),
    ],
  ]);

function metadata(memory) {
  const shown = (value) =>
    plain(value).length < 120
      ? plain(value)
      : h("details", h("summary", short(plain(value), 40)), h("pre", JSON.stringify(value, null, 2)));
  const pairs = Object.entries(memory.metadata).map(([name, value]) => [name, shown(value)]);
  return pairs.length > 0 && panel("Metadata", facts(pairs));
}

async function changes(memory) {
  const { items, next } = await get("audit", { id: memory.id, newest_first: true, limit: 10 });
  const draw = (event) => row(moment(event.recorded_at), event.actor, words(event.action));
  return [
    table(["When", "Who", "What"], h("tbody", items.map(draw))),
    next && h("a", { href: to("audit", { id: memory.id }) }, "All its events"),
  ];
}

function actions(memory, path) {
  const believed = !withheld(memory) && memory.ended_by_rule !== "correction";
  const live = believed && ["current", "upcoming"].includes(memory.status);
  const undoable =
    memory.trust === "rejected" ||
    (believed && (Boolean(memory.ended_by_rule) || memory.outdated.length > 0));
  const [agent, owner] = [session.may("agent"), session.may("owner")];
  const show = (receipt, done) => {
    toast(outcome(receipt, done));
    if (receipt.outcome === "held") refresh();
    else go("memory", { id: receipt.memory.id });
  };
  const act = async (verb, done, body) => show(await post(`${path}/${verb}`, body), done);
  const asks = (label, options, style) =>
    button(`${label}…`, () => dialog({ action: label, ...options }), style);

  async function replace({ text, at }) {
    const { speaker, thread, kind, key, tags, scope } = memory;
    const item = { text, valid_from: at || null, replaces: [memory.id], speaker, thread, kind, key, tags };
    show(await post("memories", item, scope));
  }

  async function forget({ block }) {
    const erasure = await remove(path, { block: Boolean(block) });
    if (erasure.review) return toast("This memory is verified, so an owner must agree first.");
    const rest = erasure.complete ? "" : " Another process still holds the old bytes; Troth will try again.";
    toast(`Erased ${plural(erasure.ids.length, "memory", "memories")}.${rest}`);
    go("search");
  }

  return [
    agent &&
      live &&
      asks("Replace", {
        title: "The world changed",
        text: "This memory stays as history, and the new one takes over.",
        fields: [textarea("What is true now"), dateField("True from (empty for now)", "at")],
        work: replace,
      }),
    agent &&
      believed &&
      asks("Correct", {
        title: "The record was wrong",
        text: "The new wording takes this one's place for the whole time that it covers.",
        fields: textarea("What it should have said", memory.text),
        work: ({ text }) => act("correct", "Corrected.", { text }),
      }),
    agent &&
      live &&
      asks("Retract", {
        title: "It stopped being true",
        text: "Nothing takes its place. It stays as history, and can be restored.",
        fields: dateField("Ended on (empty for now)", "at"),
        work: ({ at }) => act("retract", "Retracted.", { at: at || null }),
      }),
    owner &&
      live &&
      memory.trust !== "verified" &&
      button("Verify", () => act("verify", "Verified. Only an owner can end it now.")),
    owner && undoable && button("Restore", () => act("restore", "Restored.")),
    h("span.gap"),
    owner &&
      believed &&
      asks(
        "Reject",
        {
          title: "It was never true",
          text: "It is kept for the record but never served, and a tombstone blocks it from coming back.",
          style: "danger",
          work: () => act("reject", "Rejected."),
        },
        "caution",
      ),
    agent &&
      asks(
        "Forget",
        {
          title: "Erase it for good",
          text: "The memory, its corrected versions and all that was made from it leave the disk. This cannot be undone.",
          fields: checkbox("Leave a tombstone, so that it cannot be learnt again", {
            name: "block",
            checked: true,
          }),
          style: "danger",
          work: forget,
        },
        "caution",
      ),
  ];
}
