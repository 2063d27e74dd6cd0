"""The usual way to empty a queue with boto3: python peer.py THREADS QUEUE_URL."""

import sys
from concurrent.futures import ThreadPoolExecutor

import boto3
from botocore.config import Config


def drain(sqs, url: str) -> None:
    while True:
        reply = sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10, WaitTimeSeconds=1)
        messages = reply.get("Messages", [])
        if not messages:
            return
        entries = [{"Id": str(i), "ReceiptHandle": m["ReceiptHandle"]} for i, m in enumerate(messages)]
        sqs.delete_message_batch(QueueUrl=url, Entries=entries)


def main() -> None:
    threads, url = int(sys.argv[1]), sys.argv[2]
    sqs = boto3.client("sqs", config=Config(max_pool_connections=threads))
    with ThreadPoolExecutor(threads) as pool:
        for worker in [pool.submit(drain, sqs, url) for _ in range(threads)]:
            worker.result()


if __name__ == "__main__":
    main()
