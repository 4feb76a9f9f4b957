# Builds the archive and the wheel into dist/, on any machine with a container engine:
#   docker build --file Containerfile --output dist .
FROM debian:12 AS build
WORKDIR /src
COPY . .
RUN ./dev package

FROM scratch
COPY --from=build /src/dist/ /
