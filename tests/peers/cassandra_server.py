"""One Apache Cassandra node, which needs a login and takes connections with or without TLS."""

import logging
import time
from pathlib import Path

from cassandra.auth import PlainTextAuthProvider
from cassandra.cluster import Cluster, NoHostAvailable
from java_server import JAVA, QUICK_START, Server, class_path, free_ports, make_certificates

ARTIFACT = "org.apache.cassandra:cassandra-all:5.0.9"
OPENED = """java.base/java.io java.base/java.lang java.base/java.lang.reflect java.base/java.nio java.base/java.util
    java.base/java.util.concurrent java.base/java.util.concurrent.atomic java.base/jdk.internal.misc
    java.base/jdk.internal.ref java.base/sun.nio.ch java.management/com.sun.jmx.remote.security
    java.rmi/sun.rmi.registry java.rmi/sun.rmi.server java.sql/java.sql jdk.management/com.sun.management.internal"""


class Node(Server):
    def __init__(self, folder: Path) -> None:
        port, storage = free_ports(2)
        make_certificates(folder)
        (folder / "cassandra.yaml").write_text(f"""
            cluster_name: tests
            num_tokens: 4
            partitioner: org.apache.cassandra.dht.Murmur3Partitioner
            endpoint_snitch: SimpleSnitch
            listen_address: 127.0.0.1
            rpc_address: 127.0.0.1
            storage_port: {storage}
            native_transport_port: {port}
            seed_provider:
              - class_name: org.apache.cassandra.locator.SimpleSeedProvider
                parameters: [{{seeds: "127.0.0.1:{storage}"}}]
            commitlog_sync: periodic
            commitlog_sync_period: 1000ms
            authenticator: PasswordAuthenticator
            client_encryption_options:
              enabled: true
              optional: true
              keystore: server.both
              ssl_context_factory: {{class_name: org.apache.cassandra.security.PEMBasedSslContextFactory}}
        """)
        (folder / "logback.xml").write_text("""<configuration>
            <appender name="out" class="ch.qos.logback.core.ConsoleAppender"><encoder><pattern>%m%n</pattern></encoder>
            </appender><root level="WARN"><appender-ref ref="out"/></root></configuration>""")
        jars = class_path(ARTIFACT)
        properties = [
            f"cassandra.config=file://{folder}/cassandra.yaml",
            f"cassandra.storagedir={folder}/data",
            "cassandra-foreground=yes",
            "cassandra.skip_wait_for_gossip_to_settle=0",
            "cassandra.ring_delay_ms=0",
            "cassandra.superuser_setup_delay_ms=0",
            "logback.configurationFile=logback.xml",
        ]
        command = [*JAVA, QUICK_START, "-Xmx1g", f"-javaagent:{next(Path(jars).parent.glob('jamm-*.jar'))}"]
        command += [f"--add-opens={package}=ALL-UNNAMED" for package in OPENED.split()]
        command += [f"-D{setting}" for setting in properties]
        super().__init__([*command, "-cp", jars, "org.apache.cassandra.service.CassandraDaemon"], folder, port)

    def connect(self):
        """As the superuser that a new node makes for itself soon after it starts."""
        logging.getLogger("cassandra").setLevel(logging.CRITICAL)
        login = PlainTextAuthProvider("cassandra", "cassandra")
        deadline = time.monotonic() + 60
        while True:
            try:
                session = Cluster(["127.0.0.1"], self.port, auth_provider=login, protocol_version=4).connect()
                session.default_timeout = 60
                return session
            except NoHostAvailable:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.5)
