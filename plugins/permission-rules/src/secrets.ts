// Which files are taken for secrets, by their path alone.

const NAMES = [
  /\.env([._-].*|rc|~)?|.+\.env|\.dev\.vars/,
  /id_(rsa|dsa|ecdsa|ed25519)([._-].*)?|ssh_host_.*_key/,
  /.*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfstate\.backup)/,
  /[._]netrc|\.(npmrc|pypirc|pgpass|htpasswd|git-credentials|vault-token|s3cfg|my\.cnf)/,
  /\.?(credentials|secrets?)\.(json|ya?ml|toml|ini|xml|csv)|\.credentials|\.secrets/,
  /(client_secret|service[-_]account).*\.json|application_default_credentials\.json/,
]
const PLACES = [
  /\/\.(ssh|gnupg|aws|azure|kube|config\/(gcloud|gh))(\/|$)/,
  /\/\.docker\/config\.json$|\/\.(cargo|gem)\/credentials$/,
  /^\/proc\/.*\/(environ|mem)$|^\/etc\/g?shadow-?$/,
]
const SECRET_NAME = new RegExp(`^(${NAMES.map(({ source }) => source).join("|")})$`, "is")
const SECRET_PLACE = new RegExp(PLACES.map(({ source }) => source).join("|"), "i")
const PUBLIC = /[._-](example|sample|template|dist|pub)(\.env)?$/i

export function isSecret(path: string): boolean {
  const name = path.slice(path.lastIndexOf("/") + 1)
  return (SECRET_NAME.test(name) || SECRET_PLACE.test(path)) && !PUBLIC.test(name)
}
