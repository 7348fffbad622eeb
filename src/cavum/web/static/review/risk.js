// A risk model's form and its answer, and the published mucinous score.
import { button, checkbox, facts, field, figure, pickFiles, select, warningList } from "../controls.js";
import { fill, h } from "../dom.js";
import { get, request } from "../server.js";
import { number, words } from "../wording.js";

const percent = (share) => (share < 0.01 ? "under 1" : share > 0.99 ? "over 99" : number(100 * share, 0));

export function riskSection(editor) {
  const [source, form, answer, mucinous] = [1, 2, 3, 4].map(() => h("div", { class: "stack" }));
  const file = pickFiles({ accept: ".json", id: "pick-model" }, async ([chosen]) => editor.useRiskModel(await chosen.text()));
  const fromStudy = async (id) => editor.useRiskModel(await (await request("GET", `studies/${id}/files/model.json`)).text());
  // The form is built once for each model, so that a save does not disturb the typing.
  let builtFor, typed = {};

  get("workspace", editor.signal).then(({ studies }) => {
    const finished = studies.filter((study) => study.summary).map(({ id, title }) => [id, title]);
    const list = select([["", "From a study…"], ...finished], "", (id) => ((list.value = ""), fromStudy(id)), { "aria-label": "Model from a study" });
    fill(source, h("div", { class: "row" }, finished.length > 0 && list, button("From a model.json…", () => file.click()), file));
  });

  function input({ name, levels, low, high }) {
    const enter = (value) => {
      typed[name] = value;
      renderAnswer();
    };
    return field(words(name), levels
      ? select([["", "Unknown"], ...levels.map((level) => [level, level])], typed[name], enter)
      : h("input", { inputmode: "decimal", autocomplete: "off", value: typed[name] ?? "", placeholder: `${+low.toPrecision(3)} to ${+high.toPrecision(3)}`, oninput: ({ target }) => enter(target.value) }));
  }

  function buildForm(model) {
    typed = { ...editor.edits.values };
    const submit = async (event) => {
      event.preventDefault();
      await editor.change({ values: { ...typed } });
      answer.scrollIntoView({ block: "nearest" });
    };
    fill(form, model
      ? h("form", { class: "stack", onsubmit: submit }, h("div", { class: "pair" }, model.inputs.map(input)),
        h("button", { class: "button primary" }, "Calculate the risk"))
      : h("p", { class: "muted" }, "No risk model comes with Cavum. Run a study on your own patients, or load a model from one."));
  }

  function renderAnswer() {
    const { result, edits: { values } } = editor.state, risk = result?.risk;
    // A risk never stands beside other values than it was calculated from.
    const isCurrent = risk && Object.keys({ ...typed, ...values }).every((name) => (typed[name] ?? "") === (values[name] ?? ""));
    fill(answer, isCurrent && [
      figure(risk.probability === null ? "None" : percent(risk.probability), risk.probability !== null && "%", `Probability that ${risk.outcome} is ${risk.event}`, { id: "risk" }),
      warningList(risk.flags),
      h("p", { class: "muted" }, `At a prevalence of ${percent(risk.prevalence)}%. It holds only for patients like those in the study.`),
    ]);
  }

  function renderMucinous() {
    const { edits } = editor, score = editor.state.result?.mucinous;
    fill(mucinous,
      checkbox("Add the published mucinous rad-score (unvalidated)", edits.mucinous, (on) => editor.change({ mucinous: on }), { "data-key": "mucinous" }),
      edits.mucinous && [
        checkbox("The CT is unenhanced", edits.unenhanced, (on) => editor.change({ unenhanced: on }), { "data-key": "unenhanced" }),
        !("age" in (edits.values ?? {})) && field("Age in years", h("input", { inputmode: "decimal", autocomplete: "off", value: edits.age, onchange: ({ target }) => editor.change({ age: target.value }) })),
      ],
      score && (score.withheld.length ? [h("p", {}, "No score: this patient is outside the paper's criteria."), warningList(score.withheld)]
        : facts([["Rad-score", number(score.rad_score, 2)], ["Nomogram points", number(score.total_points, 0)],
          ...score.examples.map((example) => [`The paper's ${example.outcome}`, `${example.total_points} points`])])));
  }

  function render() {
    const model = editor.state.risk_model;
    if (builtFor !== JSON.stringify(model)) buildForm(model);
    builtFor = JSON.stringify(model);
    title.textContent = model ? `Risk that ${model.outcome} is ${model.event}` : "Risk model";
    renderAnswer();
    renderMucinous();
  }

  const title = h("h2");
  return { element: h("div", {}, h("section", { class: "stack" }, title, form, answer, source), h("section", {}, mucinous)), render };
}
