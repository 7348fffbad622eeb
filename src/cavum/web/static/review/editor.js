// A case's edits, and the server's result for them. Each change is saved at once; those made meanwhile follow together.
// Fires "change" whenever either differs, and "repainted" when the mask may have.
import { complain, dismiss } from "../notices.js";
import { send } from "../server.js";

const maskOf = ({ edits }) => JSON.stringify([edits.strokes, edits.points_mm]);

export class Editor extends EventTarget {
  #queue = Promise.resolve();
  #waiting = 0;

  constructor(path, state, signal) {
    super();
    Object.assign(this, { path, state, signal, edits: state.edits });
    addEventListener("beforeunload", (event) => this.busy && event.preventDefault(), { signal });
  }

  get busy() {
    return this.#waiting > 0;
  }

  change(changes) {
    this.edits = { ...this.edits, ...changes };
    return this.#save(() => this.edits === this.state.edits ? this.state
      : send("PUT", `${this.path}/edits`, { revision: this.state.revision, edits: this.edits }));
  }

  // Sets one entry of `scores` or `signs`. Null removes it.
  changeEntry(kind, name, value) {
    const { [name]: _, ...others } = this.edits[kind];
    return this.change({ [kind]: value === null ? others : { ...others, [name]: value } });
  }

  useRiskModel(text) {
    return this.#save(() => send("PUT", `${this.path}/risk-model`, { text }));
  }

  #save(request) {
    this.#waiting++;
    dismiss();
    this.#tell("change");
    return (this.#queue = this.#queue.then(async () => {
      const before = this.state, sent = this.edits;
      try {
        this.state = await request();
        if (this.edits === sent) this.edits = this.state.edits;
      } catch (error) {
        this.edits = this.state.edits;
        complain(`Not saved. ${error.message}`);
      }
      if (maskOf(before) !== maskOf(this.state)) this.#tell("repainted");
      this.#waiting--;
      this.#tell("change");
    }));
  }

  #tell(name) {
    if (!this.signal.aborted) this.dispatchEvent(new Event(name));
  }
}
