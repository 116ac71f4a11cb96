import { get, post, session } from "../api.js";
import { checkbox, dateField, field, form, submit, textarea } from "../controls.js";
import { fill, h } from "../dom.js";
import { number, plural } from "../format.js";
import { card, heading, outcome, panel, row, table } from "../parts.js";
import { to } from "../routes.js";

const POLL = 500;

const written = () => dispatchEvent(new Event("written"));
const reviewsLink = () => h("a", { href: to("reviews") }, "Go to the reviews");

export default function add(_, signal) {
  return [
    heading("Add", "What you add passes the same gates as what an agent remembers."),
    panel("A memory", textForm()),
    session.may("owner") && panel("Files", filesForm(signal)),
  ];
}

function textForm() {
  const result = h("div.stack", { role: "status" });
  async function remember({ text, from, speaker, source, tags }, element) {
    fill(result);
    const listed = tags
      .split(",")
      .map((tag) => tag.trim())
      .filter(Boolean);
    const receipt = await post("memories", {
      text,
      valid_from: from || null,
      speaker: speaker || null,
      source: source || null,
      tags: listed,
    });
    const waits = receipt.outcome === "held" || receipt.conflicts.length > 0;
    fill(
      result,
      h(`p.notice.${waits ? "warn" : "good"}`, outcome(receipt), waits && [" ", reviewsLink()]),
      receipt.memory && card(receipt.memory),
    );
    element.reset();
    written();
  }
  return form(
    "form.stack",
    remember,
    textarea("What should be remembered?"),
    h(
      "div.row.fields",
      dateField("True from", "from"),
      field("Speaker", { name: "speaker" }),
      field("Source", { name: "source" }),
      field("Tags, with commas", { name: "tags" }),
    ),
    h("div", submit("Remember")),
    result,
  );
}

function filesForm(signal) {
  const result = h("div.stack", { role: "status" });
  const busy = (text) => fill(result, h("div.row", h("progress", { "aria-label": "Progress" }), text));
  async function upload(_, element) {
    let job;
    try {
      busy("Uploading…");
      job = await post("ingest", new FormData(element));
      while (job.state === "running" && !signal.aborted) {
        busy(`${plural(job.done, "record")} read. You may leave this page.`);
        await new Promise((resolve) => setTimeout(resolve, POLL));
        job = await get(`jobs/${job.id}`);
      }
    } finally {
      fill(result);
    }
    if (job.error) throw new Error(job.error);
    if (job.report) fill(result, report(job));
    element.reset();
    written();
  }
  return form(
    "form.stack",
    upload,
    h(
      "p.muted",
      "Documents, tables, chat exports, other memory tools' files and Troth's own exports. A file of the same name as an earlier one is its next revision.",
    ),
    field("Choose files, or drop them here", { type: "file", name: "files", multiple: true, required: true }),
    checkbox("Retract what these files no longer hold", { name: "sync" }),
    h("div", submit("Upload")),
    result,
  );
}

function report({ report: { unreadable, withheld, ...counts }, problems }) {
  const told = Object.entries(counts)
    .filter(([name, count]) => count || name === "stored")
    .map(([name, count]) => `${number(count)} ${name}`);
  const listed = [...unreadable, ...withheld];
  return [
    h(
      `p.notice.${problems ? "warn" : "good"}`,
      `Done: ${told.join(", ")}.`,
      problems > 0 && ` ${plural(problems, "problem")}.`,
      counts.held > 0 && [" ", reviewsLink()],
    ),
    problems > 0 &&
      table(
        ["File", "Line", "Problem"],
        h(
          "tbody",
          listed.map(({ file, line, message }) => row(file, line, message)),
        ),
      ),
    problems > listed.length && h("p.muted", `The first ${listed.length} are listed.`),
  ];
}
