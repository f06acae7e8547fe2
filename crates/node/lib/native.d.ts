// What src/ exports. Settings, messages, arguments and results are JSON text.

export interface Fitted {
  messages: string;
  request?: string;
  receipt: string;
  report: string;
  notes: string[];
}

export type Callback = (prompt: string) => Promise<string>;

export class Fitter {
  constructor(settings: string, summariser?: Callback);
  update(input: Uint8Array): void;
  updateAsync(input: Uint8Array): Promise<void>;
  extend(messages: string): void;
  count(): number;
  setState(state: string): void;
  fit(query?: string): Fitted;
  fitAsync(query?: string): Promise<Fitted>;
  expand(handle: string): string;
  runTool(name: string, input: string): string;
  runToolAsync(name: string, input: string): Promise<string>;
  close(): void;
}

export class Memory {
  constructor(settings: string, summariser?: Callback);
  call(method: string, input: string): Promise<string>;
  context(input: string): Promise<Fitted>;
  close(): Promise<void>;
}

export function lookupTools(format: string): string;
