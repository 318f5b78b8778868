// Stands between the views and the source. It remembers recent answers, follows a growing
// recording, and holds questions back while the server is lost.

import type { About } from "../data/answers.ts";
import { LostServer, OldVersion, type Source } from "../data/source.ts";
import { createStore, type Store } from "../ui/store.ts";

/** One version of the profile. Its source never answers from another. */
export interface Edition {
  about: About;
  source: Source;
}

/** The question was put to an edition that has been replaced, so it is about to be put again. */
export class Superseded extends Error {}

const pollInterval = 1000;
const rememberedAnswers = 24;

const sleep = (milliseconds: number) => new Promise((wake) => setTimeout(wake, milliseconds));

export class Connection {
  readonly edition: Store<Edition>;
  /** Why the server cannot be reached, or empty. */
  readonly loss = createStore("");
  /** Why a growing recording could not be read again, or empty. */
  readonly staleness = createStore("");
  readonly isPaused = createStore(false);
  readonly isBusy = createStore(false);

  private readonly source: Source;
  private questions = 0;
  private refreshing: Promise<void> | null = null;

  constructor(source: Source, about: About) {
    this.source = source;
    this.edition = createStore(this.toEdition(about));
    if (!source.isExported) this.poll();
  }

  /** Waits until the views have their answers, for questions that can come second. */
  async whenIdle(): Promise<void> {
    do await sleep(100);
    while (this.questions > 0 && !this.loss.get());
  }

  /** A finished recording is polled too, since that is how a lost server is noticed. */
  private async poll(): Promise<never> {
    for (let cost = 0; ; ) {
      // Following a large recording must leave the server most of its time for the user.
      await sleep(Math.max(pollInterval, 2 * cost));
      await this.whenIdle();
      const start = performance.now();
      const isPaused = this.isPaused.get() && !this.loss.get();
      if (!isPaused && !document.hidden) await this.refresh();
      await this.whenIdle();
      cost = performance.now() - start;
    }
  }

  private refresh(): Promise<void> {
    this.refreshing ??= this.source
      .refresh()
      .then((about) => {
        this.loss.set("");
        this.staleness.set("");
        const old = this.edition.get().about;
        if (about.version === old.version && about.isGrowing === old.isGrowing) return;
        this.edition.set(this.toEdition(about));
      })
      .catch((error) => {
        this.loss.set(error instanceof LostServer ? error.message : "");
        if (!this.loss.get()) this.staleness.set(error.message);
      })
      .finally(() => {
        this.refreshing = null;
      });
    return this.refreshing;
  }

  private async ask<T>(about: About, question: () => Promise<T>): Promise<T> {
    this.isBusy.set(++this.questions > 0);
    try {
      for (let isRetry = false; ; ) {
        while (this.loss.get()) await sleep(pollInterval / 4);
        await this.refreshing;
        if (about !== this.edition.get().about) throw new Superseded();
        try {
          return await question();
        } catch (error) {
          if (error instanceof LostServer) this.loss.set(error.message);
          else if (!(error instanceof OldVersion) || isRetry) throw error;
          else await this.refresh();
          isRetry = error instanceof OldVersion;
        }
      }
    } finally {
      this.isBusy.set(--this.questions > 0);
    }
  }

  private toEdition(about: About): Edition {
    // From the least recently used.
    const answers = new Map<string, Promise<unknown>>();
    const remember = (topic: string, inputs: unknown[], question: () => Promise<unknown>) => {
      const key = JSON.stringify([topic, inputs]);
      const answer = answers.get(key) ?? this.ask(about, question);
      answer.catch(() => answers.delete(key));
      answers.delete(key);
      answers.set(key, answer);
      if (answers.size > rememberedAnswers) answers.delete(answers.keys().next().value as string);
      return answer;
    };
    const source = new Proxy(this.source, {
      get(target, topic: string) {
        const member = Reflect.get(target, topic);
        if (typeof member !== "function") return member;
        return (...inputs: unknown[]) =>
          remember(topic, inputs, () => member.apply(target, inputs));
      },
    });
    return { about, source };
  }
}
