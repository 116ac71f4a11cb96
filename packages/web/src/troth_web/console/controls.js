// Forms, buttons, dialogs and paging. Each shows its own failure, and cannot be sent twice.

import { fill, h } from "./dom.js";

let fading;

export function toast(message) {
  const element = fill(document.getElementById("toast"), h("p", message));
  clearTimeout(fading);
  fading = setTimeout(() => fill(element), 6000);
}

export const failure = (error) => h("p.notice.bad", { role: "alert" }, error.message);

async function once(element, work, fail) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    fail(error);
  } finally {
    element.ariaBusy = null;
  }
}

export function button(label, work, style = "plain") {
  const onclick = (event) =>
    once(
      element,
      () => work(event),
      (error) => toast(error.message),
    );
  const element = h(`button.${style}`, { type: "button", onclick }, label);
  return element;
}

export const submit = (label, style = "primary") => h(`button.${style}`, label);

/** A form whose `work` gets the fields' values, and the form. */
export function form(selector, work, ...children) {
  const problem = h("div.problem");
  const onsubmit = (event) => {
    event.preventDefault();
    fill(problem);
    const values = Object.fromEntries(new FormData(element));
    once(
      element,
      () => work(values, element),
      (error) => fill(problem, failure(error)),
    );
  };
  const element = h(selector, { onsubmit, autocomplete: "off" }, children, problem);
  return element;
}

export const field = (label, attributes) => h("label.field", h("span", label), h("input", attributes));

export const textarea = (label, text = "") =>
  h(
    "label.field",
    h("span", label),
    h("textarea", { name: "text", required: true, rows: 4, dir: "auto" }, text),
  );

export const checkbox = (label, attributes) =>
  h("label.check", h("input", { type: "checkbox", ...attributes }), label);

export const dateField = (label, name, value) =>
  field(label, { type: "date", name, value, max: "9999-12-31" });

export const timeFields = ({ on, known }) => [
  dateField("True on", "on", on),
  dateField("As known on", "known", known),
];

export function dialog({ title, text, fields, action, style, work }) {
  const finish = async (values) => {
    await work(values);
    element.close();
  };
  const cancel = button("Cancel", () => element.close());
  const element = h(
    "dialog",
    { "aria-label": title, onclose: () => element.remove() },
    form(
      "form.stack",
      finish,
      h("h2", title),
      h("p.muted", text),
      fields,
      h("div.row.end", cancel, submit(action, style)),
    ),
  );
  document.body.append(element);
  element.showModal();
}

/** Put a first page's items in `list`, and give the button that adds each next page. */
export function paged(list, first, load, draw) {
  let next;
  const more = button("Show more", async () => add(await load(next)), "more");
  const add = (page) => {
    list.append(...page.items.map(draw));
    next = page.next;
    more.hidden = !next;
  };
  add(first);
  return more;
}

/** A place for what is slow to come, so that the rest of the page need not wait. */
export function later(work) {
  const element = h("div", h("p.muted.waiting", "Loading…"));
  work().then(
    (content) => fill(element, content),
    (error) => fill(element, failure(error)),
  );
  return element;
}
