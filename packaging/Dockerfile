# Shadow mode in a container. From the root of the repository:
#
#   docker build -f packaging/Dockerfile -t thintcp .
#   docker run -d --name thintcp --restart unless-stopped --network host \
#       --cap-drop ALL --cap-add NET_RAW thintcp --shadow eth0 --ports 7000,7100-7199
#   docker exec thintcp thintcp status

FROM rust:1-slim-trixie AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin thintcp --bin thintcp-tun

FROM debian:trixie-slim
COPY --from=build /source/target/release/thintcp /source/target/release/thintcp-tun /usr/bin/
# Docker hands a capability only to root, so the user stays root and all others are dropped.
ENTRYPOINT ["thintcp-tun"]
CMD ["--help"]
