// The risk calculator: the arithmetic of stats/formula.py and stats/prediction.py, on the same formula.
"use strict";
(() => {
  const { formula, nomogram } = JSON.parse(document.getElementById("model").textContent);
  const logistic = (logOdds) => 1 / (1 + Math.exp(-logOdds));
  const short = (value) => String(Number(value.toPrecision(4)));
  const fields = new Map();
  const points = new Map();

  function add(parent, tag, properties) {
    return parent.appendChild(Object.assign(document.createElement(tag), properties));
  }

  function addField(parent, term) {
    const row = add(parent, "div", { className: "field" });
    const id = `field-${fields.size}`;
    add(row, "label", { htmlFor: id, textContent: term.name });
    const field = add(row, term.type === "category" ? "select" : "input", { id, name: term.name });
    if (term.type === "category") {
      for (const level of ["", ...term.levels]) add(field, "option", { value: level, textContent: level });
    } else {
      Object.assign(field, { type: "number", step: "any", placeholder: `${short(term.low)} to ${short(term.high)}` });
    }
    fields.set(term, field);
    points.set(term, add(row, "output", { className: "muted number" }));
    if (term.type === "score") {
      const inner = add(parent, "details", { open: true });
      add(inner, "summary", { textContent: `Type the ${term.name} above, or the values that it is made of:` });
      term.formula.terms.forEach((part) => addField(inner, part));
    }
  }

  const given = (term) => fields.get(term).value !== "" || (term.type === "score" && term.formula.terms.some(given));

  // A term's share of the log odds. What the reader should know about it is added to `found`.
  function share(term, found) {
    const field = fields.get(term);
    if (field.validity.badInput) found.refusals.push(`${term.name} is not a number.`);
    if (field.value === "" && term.type !== "score") found.imputed.push(term.name);
    if (term.type === "category") return term.weights[field.value === "" ? term.fill : field.selectedIndex - 1];
    let value = field.value === "" ? term.fill : field.valueAsNumber;
    if (term.type === "score" && field.value === "") {
      if (!given(term)) found.refusals.push(`Enter the ${term.name}, or the values that it is made of.`);
      const logOdds = term.formula.terms.reduce((sum, part) => sum + share(part, found), term.formula.intercept);
      value = term.as_probability ? logistic(logOdds) : logOdds;
      field.placeholder = given(term) ? short(value) : `${short(term.low)} to ${short(term.high)}`;
    } else if (value < term.low || value > term.high) {
      found.flags.push(`${term.name} is outside the training range, ${short(term.low)} to ${short(term.high)}.`);
    }
    return term.weight * value;
  }

  function update() {
    const found = { refusals: formula.terms.some(given) ? [] : ["Enter the patient's values."], flags: [], imputed: [] };
    const shares = formula.terms.map((term) => share(term, found));
    const logOdds = shares.reduce((sum, part) => sum + part, formula.intercept);
    const known = found.refusals.length === 0;
    const rate = nomogram.points_per_log_odds;
    formula.terms.forEach((term, index) => {
      const own = rate * (shares[index] - nomogram.axes[index].lowest_log_odds);
      points.get(term).value = known ? `${own.toFixed(1)} points` : "";
    });
    const risk = logistic(logOdds);
    const shown = risk < 0.001 ? "below 0.1%" : risk > 0.999 ? "above 99.9%" : `${(100 * risk).toFixed(1)}%`;
    const output = document.getElementById("probability");
    output.value = known ? shown : "\u2013";
    output.dataset.probability = known ? risk : "";
    document.getElementById("total").value = known ? (rate * (logOdds - nomogram.log_odds_at_zero)).toFixed(1) : "\u2013";
    if (found.imputed.length) found.flags.push(`Imputed: ${found.imputed.join(", ")}.`);
    document.getElementById("flags").textContent = known ? found.flags.join(" ") : found.refusals[0];
  }

  const parent = document.getElementById("fields");
  formula.terms.forEach((term) => addField(parent, term));
  parent.addEventListener("input", update);
  update();
})();
