"""Measure `anonkit live --pipe` as a whole process, and print a Markdown table.

    python benchmarks/live.py DATA diffanon [OPTION=VALUE ...] --seconds 60 --minutes 60

DATA is a folder of speech or a Kaldi directory, whose audio is laid end to end. One run is fed in
real time, in writes of 20 ms. A second is fed as fast as possible, to show memory and drift.
"""

import argparse
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil

import anonkit
from anonkit.audio.encode import to_pcm


def read_minute(data: Path, rate: int) -> np.ndarray:
    samples = np.zeros(0, np.float32)
    for utterance in anonkit.read_corpus(data).utterances:
        samples = np.r_[samples, anonkit.read_audio(utterance.path, rate)]
        if len(samples) >= 60 * rate:
            break
    return to_pcm(np.resize(samples, 60 * rate))


def start(command: list[str]) -> psutil.Popen:
    return psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def send(process: psutil.Popen, samples: np.ndarray) -> None:
    process.stdin.write(samples.tobytes())
    process.stdin.flush()


def real_time(command: list[str], minute: np.ndarray, rate: int, seconds: int) -> tuple:
    """Return the delay of the oldest sample in each read, and the share of a core."""
    speech, step, reads = np.resize(minute, seconds * rate), rate // 50, []
    with start(command) as process, ThreadPoolExecutor(1) as pool:
        send(process, np.zeros(lead := 2 * rate // 5, np.int16))
        position = len(process.stdout.read1()) // 2 - lead  # The method has been loaded by now.

        def receive(position: int) -> None:
            while data := process.stdout.read1():
                reads.append((position, time.perf_counter()))
                position += len(data) // 2

        pool.submit(receive, position)
        time.sleep(1)
        begin, used = time.perf_counter(), sum(process.cpu_times()[:2])
        try:
            for end in range(step, len(speech) + 1, step):
                time.sleep(max(0, begin + end / rate - time.perf_counter()))
                send(process, speech[end - step : end])
            share = (sum(process.cpu_times()[:2]) - used) / seconds
        finally:
            process.stdin.close()
    return [now - begin - at / rate for at, now in reads if at >= 0], share


def long_run(command: list[str], minute: np.ndarray, rate: int, minutes: int) -> tuple:
    """Return the memory, the lag and the level of each minute, and the samples that are missing."""

    def feed() -> None:
        for _ in range(minutes):
            send(process, minute)
        send(process, minute[:rate])  # Keeps the process alive until the last minute is out.

    def envelope(samples: np.ndarray) -> np.ndarray:
        frames = np.sqrt(samples.reshape(-1, rate // 100).std(axis=1))
        return frames - frames.mean()

    rows = []
    with start(command) as process, ThreadPoolExecutor(1) as pool:
        feeding = pool.submit(feed)
        for _ in range(minutes):
            output = np.frombuffer(process.stdout.read(minute.nbytes), np.int16)
            scores = np.correlate(np.pad(envelope(output), 100), envelope(minute))
            level = 20 * np.log10(output.std() / 32768)
            rows.append((process.memory_info().rss / 2**20, 10 * (scores.argmax() - 100), level))
        feeding.add_done_callback(lambda _: process.stdin.close())
        missing = rate - len(process.stdout.read()) // 2
    return *np.array(rows).T, missing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("method")
    parser.add_argument("options", nargs="*", metavar="OPTION=VALUE")
    parser.add_argument("--rate", type=int, default=16000, help="A multiple of 100.")
    parser.add_argument("--seconds", type=int, default=60, help="Length of the real-time run.")
    parser.add_argument("--minutes", type=int, default=60, help="Length of the long run, or 0.")
    arguments = parser.parse_args()
    rate, options = arguments.rate, dict(each.split("=", 1) for each in arguments.options)
    command = [sys.executable, "-m", "anonkit", "live", "--pipe", f"--rate={rate}"]
    command += ["-m", arguments.method]
    command += [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    minute = read_minute(arguments.data, rate)
    stages = anonkit.Pipeline(arguments.method, **options).stream(rate).delays

    delays, share = real_time(command, minute, rate, arguments.seconds)
    median, high = np.percentile(delays, [50, 99])
    rows = {"Delay, 99th percentile": high, "Delay, median": median}
    rows |= {f"Stage: {name}": seconds for name, seconds in stages.items()}
    rows["Stage: computing and pipes, 99th percentile"] = high - sum(stages.values())
    print(f"| {arguments.method} at {rate} Hz | |\n|---|---|")
    for name, seconds in rows.items():
        print(f"| {name} | {1000 * seconds:.0f} ms |")
    print(f"| Share of one core | {share:.1%} |", flush=True)
    if arguments.minutes:
        memory, lags, levels, missing = long_run(command, minute, rate, arguments.minutes)
        print(f"| Memory at minutes 1 and {len(memory)} | {memory[0]:.0f}, {memory[-1]:.0f} MB |")
        print(f"| Lag of each minute, in steps of 10 ms | {min(lags):.0f} to {max(lags):.0f} ms |")
        print(f"| Level of each minute | {min(levels):.1f} to {max(levels):.1f} dBFS |")
        print(f"| Samples missing at the end | {missing} |")


if __name__ == "__main__":
    main()
