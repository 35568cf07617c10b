# Stet on PostgreSQL. Never run: no Docker engine was at hand. docs/server.md says what was checked.
#
#   printf 'STET_TOKEN=%s\nPOSTGRES_PASSWORD=%s\n' "$(openssl rand -hex 24)" "$(openssl rand -hex 24)" > .env
#   docker compose up -d
#   docker compose exec stet stet token create ana
services:
  stet:
    build: .
    command: [serve, --host, 0.0.0.0, --allow-host, "${STET_NAME:-localhost}"]
    environment:
      STET_DB: postgresql://stet@postgres/stet
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
      STET_TOKEN: ${STET_TOKEN:?Set it in .env}
    ports: ["127.0.0.1:7838:7838"] # for a TLS proxy on the same machine
    volumes: ["stet:/data"]
    depends_on:
      postgres: { condition: service_healthy }
    restart: unless-stopped
    stop_grace_period: 30s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: stet
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 1gb
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, stet]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  stet:
  postgres:
