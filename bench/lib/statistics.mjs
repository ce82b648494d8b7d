/** With fewer samples, the 99th percentile would only be the largest. */
const MIN_SAMPLES_FOR_P99 = 100;

export function summarise(samples) {
  const sorted = samples.toSorted((a, b) => a - b);
  const percentile = (rank) => sorted[Math.ceil((rank * sorted.length) / 100) - 1];
  return {
    count: sorted.length,
    median: percentile(50),
    p99: sorted.length >= MIN_SAMPLES_FOR_P99 ? percentile(99) : undefined,
  };
}

/** The differences between neighbours. */
export function gaps(times) {
  return times.slice(1).map((time, index) => time - times[index]);
}
