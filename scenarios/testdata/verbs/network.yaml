# Shows the effect of each network fault, and its undoing. Pods are asked through their services' addresses.
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: network-verbs}
spec:
  summary: Each network fault has its effect, and ends when it is released.
  lab:
    kind: {workers: 2}
  given:
    - apply:
        objects:
          - apiVersion: v1
            kind: ConfigMap
            metadata: {name: probe}
            data:
              # Perl is the one program in every Debian that can listen on a port.
              serve: |
                #!/usr/bin/perl
                # Echoes datagrams, and reads streams to their end.
                use IO::Socket::INET;
                $| = 1;
                $SIG{CHLD} = "IGNORE";
                my $udp = IO::Socket::INET->new(Proto => "udp", LocalPort => 7000) or die $@;
                my $tcp = IO::Socket::INET->new(Listen => 16, LocalPort => 7000) or die $@;
                if (fork) {
                  while (my $sender = $udp->recv(my $text, 99)) {
                    print "heard $text\n" if $text ne "hello";
                    $udp->send($text, 0, $sender);
                  }
                }
                while (my $stream = $tcp->accept) {
                  next if fork;
                  1 while sysread $stream, my $data, 65536;
                  exit;
                }
              ask: |
                #!/usr/bin/perl
                # ask HOST SECONDS [COUNT [TEXT]] prints how many datagrams were echoed, and fails if none was.
                use IO::Socket::INET;
                use IO::Select;
                my ($host, $seconds, $count, $text) = @ARGV;
                my $udp = IO::Socket::INET->new(Proto => "udp", PeerAddr => "$host:7000") or exit 2;
                my $answers = 0;
                for (1 .. $count || 1) { $udp->send($text || "hello") }
                while ($answers < ($count || 1) && IO::Select->new($udp)->can_read($seconds)) {
                  $answers++ if defined $udp->recv(my $answer, 99);
                }
                print "$answers\n";
                exit !$answers;
              upload: |
                #!/usr/bin/perl
                # upload HOST BYTES ends once the host has read them all.
                use IO::Socket::INET;
                my $tcp = IO::Socket::INET->new("$ARGV[0]:7000");
                if (!$tcp) { print "$@\n"; exit 1 }
                print $tcp "x" x $ARGV[1];
                $tcp->shutdown(1);
                exit !defined sysread $tcp, my $end, 1;
          - apiVersion: v1
            kind: Pod
            metadata: {name: client, labels: {app: client}}
            spec:
              nodeName: $(nodes.worker-1)
              containers: &containers
                - name: main
                  image: $(images.tools)
                  command: [/probe/serve]
                  volumeMounts: [{name: probe, mountPath: /probe}]
              volumes: &volumes [{name: probe, configMap: {name: probe, defaultMode: 493}}]
          - apiVersion: v1
            kind: Pod
            metadata: {name: neighbor, labels: {app: neighbor}}
            spec: {nodeName: $(nodes.worker-1), containers: *containers, volumes: *volumes}
          - apiVersion: v1
            kind: Pod
            metadata: {name: server, labels: {app: server}}
            spec: {nodeName: $(nodes.worker-2), containers: *containers, volumes: *volumes}
          - apiVersion: v1
            kind: Service
            metadata: {name: server}
            spec:
              selector: {app: server}
              ports: &ports
                - {name: udp, protocol: UDP, port: 7000}
                - {name: tcp, protocol: TCP, port: 7000}
          - apiVersion: v1
            kind: Service
            metadata: {name: neighbor}
            spec: {selector: {app: neighbor}, ports: *ports}
    - wait: size(pods.filter(p, p.ready)) == 3
    - exec: {pods: app=client, run: until /probe/ask server 1 && /probe/ask neighbor 1; do sleep 0.2; done}
  healthy: size(pods.filter(p, p.ready)) == 3

  when:
    - cause: true
      sequence:
        - partition: {from: {pods: app=client}, to: {service: server}}
        - &serverIsSilent {exec: {pods: app=client, run: /probe/ask server 1, exitCode: 1}}
        - exec: {pods: app=neighbor, run: /probe/ask server 10}
        - release: partition
        - &serverAnswers {exec: {pods: app=client, run: /probe/ask server 10}}

        - {partition: {from: {pods: app=server}, to: {pods: app=client}, port: 7000}, note: requests arrive and answers do not}
        - exec: {pods: app=client, run: /probe/ask server 1 1 one-way, exitCode: 1}
        - wait: pods.exists(p, p.name == "server" && p.log.contains("heard one-way"))
        - release: partition
        - *serverAnswers

        - {partition: {from: {pods: app=client}, to: {pods: app=neighbor}}, note: two pods of one node are cut apart}
        - exec: {pods: app=client, run: /probe/ask neighbor 1, exitCode: 1}
        - release: partition
        - exec: {pods: app=client, run: /probe/ask neighbor 10}

        - partition: {from: {node: worker-1}, to: {node: worker-2}, bothWays: true}
        - *serverIsSilent
        - exec: {pods: app=client, run: /probe/ask neighbor 10}
        - release: partition
        - *serverAnswers

  variants:
    - name: bad-links
      when:
        # Half of 100 is from 20 to 79 in all but one run of a billion.
        - packetLoss: {from: {pods: app=client}, to: {pods: app=server}, percent: 50}
        - exec: {pods: app=client, run: /probe/ask server 1 100, output: '^[2-7]\d\n'}
        - release: packetLoss
        - exec: {pods: app=client, run: /probe/ask server 10 100, output: '^100\n'}

        # Two delays on one node add up.
        - delayPackets: {from: {pods: app=client}, to: {service: server}, by: 1s}
        - delayPackets: {to: {pods: app=server}, port: 7000, by: 1s}
        - exec: {pods: app=client, run: /probe/ask server 1.7, exitCode: 1}
        - *serverAnswers
        - release: delayPackets
        - exec: {pods: app=client, run: /probe/ask server 0.9}

        # 500 kB take five seconds at this speed.
        - limitRate: {from: {pods: app=client}, to: {pods: app=server}, kbps: 800}
        - exec: {pods: app=client, run: /probe/upload server 20000}
        - exec: {pods: app=client, run: timeout 4 /probe/upload server 500000, exitCode: 124}
        - release: limitRate
        - exec: {pods: app=client, run: timeout 4 /probe/upload server 500000}

    - name: refusals
      when:
        - resetConnections: {from: {pods: app=client}, to: {service: server}}
        - exec: {pods: app=client, run: /probe/upload server 10, exitCode: 1, output: Connection refused}
        - release: resetConnections
        - exec: {pods: app=client, run: /probe/upload server 10}

        - failDNS: {pods: app=client}
        - exec: {pods: app=client, run: timeout 2 getent ahostsv4 server, exitCode: 124}
        - exec: {pods: app=neighbor, run: getent ahostsv4 server}
        - release: failDNS
        - &resolves {exec: {pods: app=client, run: getent ahostsv4 server}}

        - failDNS: {node: worker-1, refuse: true}
        - exec: {pods: app=client, run: getent ahostsv4 server, exitCode: 2}
        - release: failDNS
        - *resolves
