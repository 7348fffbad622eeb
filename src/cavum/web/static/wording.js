// Numbers and names as a reader sees them. An unknown is a dash, never 0.
export const number = (value, digits = 1) => (value ?? null) === null ? "–" : value.toFixed(digits);
export const amount = (value, unit, digits = 1) => (value ?? null) === null ? "–" : `${number(value, digits)} ${unit}`;
export const span = ({ min, max }) => (min === max ? `${min}` : `${min}–${max}`);
export const words = (name) => name.replaceAll("_", " ");
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const size = (bytes) => (bytes >= 2 ** 30 ? `${+(bytes / 2 ** 30).toFixed(1)} GiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`);
export const date = (iso) => iso && new Date(iso).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
export const regionTitle = (name) => capital(words(name.replace(/^(.*)_(right|left)$/, "$2_$1")));
export const JOB_TITLES = { sinus: "Sinuses", appendix: "Appendix" };

// Messages are shared with the command line, and name its options. These are the controls that stand for them here.
const CONTROLS = {
  include: "Use, even if held out", exclude: "Leave out", categorical: "Categories", ct: "CT sign", radiomics: "Radiomics feature",
  event: "The event to predict", split: "Training and test cases", id: "Case id", patient: "Patient id", label: "Mask label",
  point: "Points", unenhanced: "The CT is unenhanced", series: "In which series?",
};
// The options that no control stands for, by the command that has them.
const COMMANDS = {
  convert: ["transform", "plane", "spacing", "towards", "picture-left", "window"],
  study: ["prevalence", "external", "folds"],
  appendix: ["region", "params"],
};
const OPTION = /(?<= )--([a-z]+(?:-[a-z]+)*)/g;

export function withControls(message) {
  const names = [...message.matchAll(OPTION)].map(([, name]) => name);
  const command = Object.keys(COMMANDS).find((one) => COMMANDS[one].some((name) => names.includes(name)));
  const shown = message.replace(OPTION, (option, name) => (Object.hasOwn(CONTROLS, name) ? `“${CONTROLS[name]}”` : option));
  return command ? `${shown} The app has no control for this: use the command “cavum ${command}”.` : shown;
}
