// What a study is to predict, and the part that each column plays.
import { button, field, select } from "../controls.js";
import { fill, h } from "../dom.js";
import { count } from "../wording.js";

const PROTOCOLS = [["default", "General"], ["appendicitis", "Complicated appendicitis"], ["mucinous", "Mucinous neoplasm"]];
const ROLES = [
  ["", "Automatic"], ["exclude", "Leave out"], ["ct", "CT sign"], ["radiomics", "Radiomics feature"],
  ["categorical", "Categories"], ["include", "Use, even if held out"],
];
const MOST_SHOWN = 200;

export function studyForm(study, run) {
  const choices = { protocol: "default", ...study.choices }, settings = h("div", { class: "stack" }), body = h("tbody");
  const roles = new Map(ROLES.flatMap(([role]) => (choices[role] ?? []).map((name) => [name, role])));
  const column = (name) => study.columns.find((one) => one.name === name);
  const named = (columns) => columns.map(({ name }) => [name, name]), same = (values) => values.map((value) => [value, value]);
  const choice = (key, options, then) => select(options, choices[key], (value) => {
    choices[key] = value || null;
    then?.();
    render();
  }, { "data-key": key });

  function submit() {
    const lists = ROLES.slice(1).map(([role]) => [role, [...roles].filter(([, own]) => own === role).map(([name]) => name)]);
    return run({ ...choices, ...Object.fromEntries(lists) });
  }

  function render() {
    const fewLevels = named(study.columns.filter(({ levels }) => levels.length > 1)), labels = column("label")?.levels ?? [];
    fill(settings,
      field("Outcome", choice("outcome", [["", "Choose a column"], ...fewLevels], () => (choices.event = column(choices.outcome)?.event))),
      field("The event to predict", choice("event", [["", "Choose a value"], ...same(column(choices.outcome)?.levels ?? [])])),
      field("Protocol", choice("protocol", PROTOCOLS)),
      field("Training and test cases", choice("split", [["", "A random 70% and 30%"], ...fewLevels]), "Or a column that says train or test."),
      h("div", { class: "pair" },
        field("Case id", choice("id", [["", "By its name"], ...named(study.columns)])),
        field("Patient id", choice("patient", [["", "By its name"], ...named(study.columns)]))),
      labels.length > 1 && choices.outcome !== "label" && field("Mask label", choice("label", [["", "Choose one"], ...same(labels)])),
      button("Run the study", submit, { class: "button primary large", disabled: !choices.outcome || !choices.event }));
  }

  function list(text) {
    const found = study.columns.filter(({ name }) => name.toLowerCase().includes(text));
    fill(body, found.slice(0, MOST_SHOWN).map(({ name, examples }) => h("tr", {},
      h("td", { class: "name", title: name }, name), h("td", { class: "muted name" }, examples.join(", ")),
      h("td", { class: "end" }, select(ROLES, roles.get(name), (role) => roles.set(name, role), { "aria-label": `Use of ${name}` })))),
    found.length > MOST_SHOWN && h("tr", {}, h("td", { colspan: 3, class: "muted" }, `Search to see the other ${found.length - MOST_SHOWN}.`)));
  }

  render();
  list("");
  return h("div", { class: "split narrow-first" },
    h("section", { class: "stack" }, h("h2", {}, "What should be predicted?"),
      h("p", { class: "muted" }, study.tables.map((name, n) => `${name}: ${count(study.rows[n], "row")}`).join(", joined on the case id with ")), settings),
    h("section", { class: "card" },
      h("header", {}, h("h2", {}, count(study.columns.length, "column")),
        h("input", { type: "search", placeholder: "Search", "aria-label": "Search", oninput: ({ target }) => list(target.value.toLowerCase()) })),
      h("p", { class: "muted inset" }, "Leave out whatever becomes known only with the outcome. Ids, dates and columns that give the outcome away are held out automatically."),
      h("div", { class: "scroll" }, h("table", { class: "list tight" }, body))));
}
