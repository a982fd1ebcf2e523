/** Gives a function that calls `work` only once for arguments that have the same JSON. */
export function memoise(work) {
  const results = new Map();
  return (argument) => {
    const key = JSON.stringify(argument);
    if (!results.has(key)) results.set(key, work(argument));
    return results.get(key);
  };
}
