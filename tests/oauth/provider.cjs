// oidc-provider on a free loopback port, with a user who approves at once. It prints its issuer.
// The arguments are the secret of the client "ci", an access token's lifetime in seconds, and the
// public keys of the client "signer", if there is to be one.
const { createServer } = require("node:http");

const [secret, lifetime, keys] = process.argv.slice(2);
const machine = { grant_types: ["client_credentials"], response_types: [] };
const signer = { client_id: "signer", token_endpoint_auth_method: "private_key_jwt" };

async function approve(provider, request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId: "user", clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  grant.addResourceScope(params.resource, params.scope);
  const result = { login: { accountId: "user" }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
}

const server = createServer().listen(0, "127.0.0.1", async () => {
  const { Provider } = await import(require.resolve("oidc-provider"));
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const provider = new Provider(issuer, {
    clients: [
      { ...machine, client_id: "ci", client_secret: secret },
      ...(keys ? [{ ...machine, ...signer, jwks: JSON.parse(keys) }] : []),
    ],
    scopes: ["openid", "offline_access", "read", "write"],
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      dPoP: { nonceSecret: Buffer.alloc(32, 1), requireNonce: () => true },
      introspection: { enabled: true, allowedPolicy: () => true },
      registration: { enabled: true },
      revocation: { enabled: true },
      resourceIndicators: { getResourceServerInfo: () => ({ scope: "read write" }) },
    },
    ttl: { AccessToken: Number(lifetime) },
  });
  const serve = provider.callback();
  server.on("request", (request, response) =>
    request.url.startsWith("/interaction/")
      ? approve(provider, request, response)
      : serve(request, response),
  );
  console.log(`issuer ${issuer}`);
});
