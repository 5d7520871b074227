// The shapes of the page's JSON, for the type checker alone. play.c and turns.c leave out what is empty or zero.

/** @typedef {{amount: string, currency?: string}} Money */
/** @typedef {{value: number, lower95: number, upper95: number, cases: number}} Rate */
/** @typedef {{name: string, count: number}} Tally */
/** @typedef {{name: string, trusted_rate: Rate}} Group */
/** @typedef {{stage: string, name: string, wanted: string, found: string, remedy: string, met: boolean}} Criterion */

/**
 * @typedef {{id: string, title: string, example: string, at_risk: Money[], unvalued: number, cases: number,
 *   baseline_cases: number, mark: string, mark_reason: string}} Change
 */

/**
 * @typedef {{shared: number, only_candidate: number, only_baseline: number, fixed: number, broken: number,
 *   fixed_examples: string[], broken_examples: string[], p_value: number, is_beyond_chance: boolean,
 *   candidate_trusted: Rate, baseline_trusted: Rate, baseline_noise: Rate, baseline_unsteady: Rate}} Baseline
 */

/**
 * @typedef {{name: string, sha256: string, is_intact: boolean, problem: string, signer: string,
 *   is_signer_trusted: boolean, is_redacted: boolean, is_baseline: boolean, is_shadow: boolean, is_copy: boolean,
 *   plays: number, written: string | null, version: string, agent_command: string, agent_commit: string,
 *   files: {role: string, name: string, sha256: string}[], labels: {name: string, value: string}[]}} Run
 */

/**
 * What `report --format json` writes.
 * @typedef {{cases: number, plays: number, outcomes: Record<string, number>, made: string | null, since: string | null,
 *   trusted_rate: Rate, violation_rate: Rate, duplicate_rate: Rate, error_rate: Rate, recovery_rate: Rate,
 *   complete_rate: Rate, pass_k: number[], flaky_cases: number,
 *   violations: Tally[], duplicates: number, ungraded: number, recoveries: Record<string, number>,
 *   total_at_risk: Money[], worst_at_risk: Money[], unvalued: number,
 *   worst_blast: {actions: number, irreversible: number, records: number, messages: number, value: Money[]},
 *   escalations: number, missed_escalations: number, false_escalations: number, approvals_asked: number,
 *   calls: number, valid_calls: number, turn_ms: {count: number, p50: number, p95: number, p99: number},
 *   input_tokens: number, output_tokens: number, tokens_estimated: boolean, cost: number | null,
 *   score: number | null, parts: Record<string, number | null>,
 *   agreement: {model: string, by_people: number, agrees: Rate, model_counts: boolean},
 *   categories: Group[], markets: Group[], tools: (Group & {sound_rate: Rate})[],
 *   coverage: {unused_tools: string[], unmet_faults: string[], unobserved_dependencies: string[],
 *     answerers: Tally[], cases_shed: number, losses: Tally[]},
 *   gate: {stage: string, criteria: Criterion[]} | null,
 *   caveats: string[], changes: Change[], baseline: Baseline | null, runs: Run[]}} Card
 */

/**
 * One play in the list. data.js adds `index`, its line in the data, and `nth`, among those of its case.
 * @typedef {{id: string, index: number, nth: number, run?: number, repeat?: number, seed?: string,
 *   outcome: string, passed?: true, trusted?: true, faulted?: true, violations?: number, mark?: string, grade?: string,
 *   prose?: string, category?: string, market?: string, opening?: string, causes?: string[], tools?: string[],
 *   at_risk?: Money[]}} Row
 */

/**
 * Times are in milliseconds from the start of the turn.
 * @typedef {{method?: string, host?: string, target?: string, status?: number, at?: number, took?: number,
 *   sent?: string, got?: string}} Exchange
 */

/**
 * @typedef {Exchange & {kind: string, name?: string, operation?: string, fault?: string, answered_by?: string,
 *   risk?: string, value?: Money, headers?: string, model?: string, history?: number}} Call
 */

/** @typedef {Exchange & {calls: Call[]}} Turn */

/**
 * @typedef {{kind: string, turn?: number, consequence?: true, excused?: true, method?: string, host?: string,
 *   target?: string, operation?: string, fields: {field?: string, before?: string, after?: string}[]}} Difference
 */

/** @typedef {{violation?: true, met?: true, text?: string, detail?: string}} Check */
/** @typedef {{name: string, before?: string, after?: string}} RecordChange */
/** @typedef {{from?: string, to?: string, value?: Money, pending?: true}} Posting */
/** @typedef {{kind?: string, text?: string}} Surrogate */

/**
 * @typedef {{channel: string, to?: string[], cc?: string[], bcc?: string[], subject?: string, text?: string,
 *   attachments?: number}} Letter
 */

/**
 * @typedef {{command?: string, reason?: string, mark_reason?: string, blast?: string, agent_output?: string,
 *   recovery?: string, checks: Check[], differences?: Difference[], reworded?: Difference[], proposed?: Difference[],
 *   replies?: Difference[], prompts?: Difference[], ignored?: Difference[],
 *   faults?: string[], doubts?: string[], warnings?: string[], turns: Turn[], baseline?: Turn[],
 *   records: RecordChange[], ledger: Posting[], inbox: Letter[], surrogates: Surrogate[], incomplete?: true}} Detail
 */

export {};
