"""One Apache Kafka broker, with a port for plain text, one for SASL over TLS and one for mutual TLS."""

import subprocess
import time
from pathlib import Path

from confluent_kafka import Consumer, Message, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from java_server import JAVA, QUICK_START, Server, class_path, free_ports, make_certificates

ARTIFACTS = ["org.apache.kafka:kafka_2.13:4.3.1", "org.slf4j:slf4j-simple:1.7.36"]
PASSWORD = "s3cret-word"


class Broker(Server):
    def __init__(self, folder: Path, is_timed: bool = False) -> None:
        plain, self.sasl_port, self.tls_port, controller = free_ports(4)
        self.plain = f"127.0.0.1:{plain}"
        make_certificates(folder)
        listeners = f"PLAINTEXT://{self.plain},SASL_SSL://localhost:{self.sasl_port},SSL://localhost:{self.tls_port}"
        security = "org.apache.kafka.common.security"
        scram = f"sasl.jaas.config={security}.scram.ScramLoginModule required;"
        (folder / "server.properties").write_text(f"""
            process.roles=broker,controller
            node.id=1
            controller.quorum.voters=1@127.0.0.1:{controller}
            controller.listener.names=CONTROLLER
            listeners={listeners},CONTROLLER://127.0.0.1:{controller}
            advertised.listeners={listeners}
            listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL,CONTROLLER:PLAINTEXT
            log.dirs=data
            auto.create.topics.enable=false
            num.network.threads=1
            broker.session.timeout.ms=5000
            broker.heartbeat.interval.ms=300
            offsets.topic.replication.factor=1
            offsets.topic.num.partitions=1
            transaction.state.log.replication.factor=1
            transaction.state.log.min.isr=1
            transaction.state.log.num.partitions=1
            log.cleaner.backoff.ms=200
            log.cleaner.dedupe.buffer.size=8000000
            log.initial.task.delay.ms=0
            authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
            allow.everyone.if.no.acl.found=true
            super.users=User:ANONYMOUS
            ssl.keystore.type=PEM
            ssl.keystore.location=server.both
            ssl.truststore.type=PEM
            ssl.truststore.location=ca.pem
            listener.name.ssl.ssl.client.auth=required
            sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
            listener.name.sasl_ssl.scram-sha-256.{scram}
            listener.name.sasl_ssl.scram-sha-512.{scram}
            listener.name.sasl_ssl.plain.sasl.jaas.config={security}.plain.PlainLoginModule required \\
                user_ana="{PASSWORD}";
        """)
        java = [*JAVA, "-Xmx512m", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", class_path(*ARTIFACTS)]
        users = [f"--add-scram=SCRAM-SHA-{bits}=[name=ana,password={PASSWORD}]" for bits in (256, 512)]
        storage = ["kafka.tools.StorageTool", "format", "-t", "ZmVsdWNjYS10ZXN0cy0wMQ", "-c", "server.properties"]
        subprocess.run([*java, QUICK_START, *storage, *users], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        super().__init__([*java, *[QUICK_START][is_timed:], "kafka.Kafka", "server.properties"], folder, plain)
        self.settings = {"bootstrap.servers": self.plain, "log_level": 0, "reconnect.backoff.max.ms": 200}

    def start(self) -> None:
        super().start()
        self.admin = AdminClient(self.settings)
        self.admin.list_topics(timeout=90)

    def login(self, mechanism: str = "SCRAM-SHA-512", password: str = PASSWORD, authority: str = "ca.pem") -> str:
        """Client properties for the SASL port, in librdkafka's words."""
        return f"""
            security.protocol=sasl_ssl
            sasl.mechanisms={mechanism}
            sasl.username=ana
            sasl.password={password}
            ssl.ca.location={self.folder / authority}
        """

    def create(self, topic: str, partitions: int = 1, config: dict[str, str] | None = None) -> None:
        self.admin.create_topics([NewTopic(topic, partitions, 1, config=config or {})])[topic].result()
        while len(self.admin.list_topics(topic, timeout=30).topics[topic].partitions) < partitions:
            time.sleep(0.05)

    def producer(self, settings: dict[str, object] | None = None) -> Producer:
        return Producer(self.settings | {"enable.idempotence": True} | (settings or {}))

    def messages(self, topic: str, isolation: str = "read_committed") -> list[Message]:
        """All that librdkafka reads from a topic."""
        settings = {"group.id": "none", "enable.auto.commit": False, "enable.partition.eof": True}
        consumer = Consumer(self.settings | settings | {"isolation.level": isolation, "fetch.wait.max.ms": 10})
        unfinished = set(consumer.list_topics(topic, timeout=30).topics[topic].partitions)
        consumer.assign([TopicPartition(topic, partition, -2) for partition in unfinished])
        messages = []
        while unfinished:
            message = consumer.poll(60)
            assert message is not None
            unfinished.discard(message.partition()) if message.error() else messages.append(message)
        consumer.close()
        return messages
