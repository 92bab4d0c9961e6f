// What every current browser has, and TypeScript 4.8 does not yet describe.
declare class DecompressionStream extends TransformStream<Uint8Array, Uint8Array> {
  constructor(format: 'gzip');
}
